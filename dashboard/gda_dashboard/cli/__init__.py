"""The `gda` command."""
