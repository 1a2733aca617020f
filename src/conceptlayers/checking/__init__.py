"""Measuring how right a concept is, from a judge's answers about a sample of the texts."""
