"""Writers for predictions, graphs and code snippets."""
