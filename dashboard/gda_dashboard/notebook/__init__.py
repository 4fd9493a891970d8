"""Views of a fitted model that need no dashboard: an interactive player and a static figure."""
