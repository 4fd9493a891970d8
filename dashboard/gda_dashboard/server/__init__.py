"""Serve the dashboard with Voila. `voila.json` holds the configuration, which refers to classes in this package."""

from pathlib import Path

SERVER_DIRECTORY = Path(__file__).parent
