"""The canvas player: widgets that receive the frames of a run once, and play them in the browser."""
