"""Numerical solvers: sparse eigenproblems, min-cost flow and dual coordinate ascent."""
