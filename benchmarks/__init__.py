"""Speed beside the peers. docs/performance.md has the method and the measured ratios."""
