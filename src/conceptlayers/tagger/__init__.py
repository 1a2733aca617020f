"""The public face of tagging and themes: `Tagger`, and the methods that models share with it."""
