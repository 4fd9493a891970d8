"""The names of the tabs and plots, against which links and lesson files are validated."""

# Name and title of each tab, in the order of the tab bar.
TABS = {
    "explore": "Explore",
    "review": "Review",
    "fourier": "Fourier",
    "edges": "Edges",
    "compare": "Compare",
    "theory": "Theory",
    "kernels": "Kernels",
    "lessons": "Lessons",
    "draw": "Draw",
    "my-data": "My data",
    "export": "Export",
}

# The panels of `gda_dashboard.tabs.PANELS` that a lesson can list under `plots`.
PLOT_NAMES = (
    "inspector",
    "source",
    "target",
    "gallery",
    "error",
    "spectrum",
    "confusion",
    "trust",
    "fourier-source",
    "fourier-target",
    "fourier-aligned",
    "coefficients",
    "rebuilt",
    "matrix-start",
    "matrix-before",
    "matrix-after",
    "class-weights",
    "weight-histogram",
    "degree-histogram",
    "components",
)
