"""The Edges tab."""
