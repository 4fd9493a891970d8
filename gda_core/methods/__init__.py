"""The estimator base classes, the adaptation loop and the graph-based methods."""
