"""The Kernels tab."""
