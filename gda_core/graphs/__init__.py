"""Graphs, neighbour search, the graph Fourier basis and their cache."""
