"""What a model found in a text, and what that did to its prediction."""
