"""Statistics of a fitted model's nodes, edges and Fourier basis."""
