"""Training the blocks after a Concept Layer, and measuring how close the result is."""
