"""The concept-BERT study: its questions, judges, measures, tables and figures."""
