"""The static site: the dashboard's widgets, recorded on a grid of settings and replayed without Python."""
