"""The My data tab."""
