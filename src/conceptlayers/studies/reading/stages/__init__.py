"""The steps of the study of reading."""
