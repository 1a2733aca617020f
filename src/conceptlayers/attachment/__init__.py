"""Concepts beside a model, which stays as it is until one is edited."""
