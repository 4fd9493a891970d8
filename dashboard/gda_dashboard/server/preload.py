"""Import the dashboard, compile the solver and fill the caches, once, before the server accepts requests."""

import gc

import ipykernel.kernelapp  # noqa: F401
import sklearn.neighbors  # noqa: F401
from threadpoolctl import threadpool_limits

import gda_dashboard.server.prerender
import gda_dashboard.shell.app
import gda_dashboard.tabs.lessons.tab  # noqa: F401
from gda_dashboard.compilation import compile_all
from gda_dashboard.lessons.reader import load_built_in_lessons
from gda_dashboard.model.state import State

# OpenMP threads do not survive a fork, and a child would deadlock waiting for them, so start none.
with threadpool_limits(1):
    compile_all()
    State()  # Caches the default data set, its graphs and its layout.
load_built_in_lessons()
# The garbage collector writes to each object that it visits, which would trigger copy-on-write in every kernel.
gc.freeze()
