"""The meaning study: whether concepts mean their names, and edits change only what they name."""
