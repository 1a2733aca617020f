"""What a model predicts, and which concepts its predictions rest on."""
