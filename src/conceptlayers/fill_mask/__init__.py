"""Concept-aware fill-mask: ranked clusters of completions instead of single words."""
