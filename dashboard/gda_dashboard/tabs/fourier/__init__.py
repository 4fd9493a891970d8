"""The Fourier tab."""
