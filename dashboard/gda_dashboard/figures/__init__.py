"""Functions that convert a run to plotly figure dicts. They depend on no widget library."""
