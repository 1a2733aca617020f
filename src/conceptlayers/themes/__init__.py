"""Summing up tagged texts: counts, sentiment, differences between groups, and the page."""
