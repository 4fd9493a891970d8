"""Inference of column roles, classes and feature correspondence."""
