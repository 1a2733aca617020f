"""Named concepts inside a language model."""
