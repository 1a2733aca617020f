"""The Concept Layers study: how faithful a conceptualized model stays."""
