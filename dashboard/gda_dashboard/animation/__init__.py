"""Export of a run as a standalone HTML file."""

from gda_dashboard.animation.export import export_html

__all__ = ["export_html"]
