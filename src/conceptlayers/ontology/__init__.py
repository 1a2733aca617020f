"""Ontologies: graphs of concept names, with an edge from each parent to each child."""
