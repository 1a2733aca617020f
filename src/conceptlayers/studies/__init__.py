"""What only the reproduction needs: configuration, data sets, heads, metrics and tables."""
