"""Validated inputs: labels, domains and tasks."""
