"""The dashboard. `Dashboard()` shows it in a notebook, and the `gda` command serves it.

`show` and `plot_graphs` display the graphs of one fitted model.
"""

import lazy_loader

# Imports are lazy, so that the command line starts without importing widgets or the solver.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
