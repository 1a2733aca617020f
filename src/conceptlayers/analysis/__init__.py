"""What a model found in some texts, and what that did to its predictions."""
