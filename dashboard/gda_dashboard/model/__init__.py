"""Settings, links, state and the background solver. Imports no widgets."""
