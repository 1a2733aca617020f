"""Finding concepts in texts. All that this needs of a model is a sentence encoder."""
