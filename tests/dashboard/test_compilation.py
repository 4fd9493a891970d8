"""After the server's preload, no setting triggers JIT compilation."""

import subprocess
import sys

import pytest

# Runs in a subprocess, because other tests also compile JIT functions.
SCRIPT = """
import sys
from numba.core.dispatcher import Dispatcher
import gda_dashboard.server.preload
from gda_core.datasets import DATASETS
from gda_dashboard import Dashboard
from gda_dashboard.model.settings import make_method_parameter

def list_compiled_signatures():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("gda_")]
    functions = [item for module in modules for item in vars(module).values() if isinstance(item, Dispatcher)]
    return {f"{function.__name__}{signature}" for function in functions for signature in function.signatures}

preloaded, state = list_compiled_signatures(), Dashboard().state
assert preloaded
scenarios = [{"dataset": name, "method": method} for name, data in DATASETS.items()
         for method in make_method_parameter().choices if not (data.missing and data.missing())]
scenarios += [{"dataset": "moons", "method": "sda-dagl"}, {"n_components": 40}, {"n_neighbors": 1}, {"n_neighbors": 40},
          {"w_min": 0.9}, {"update": "exact"}, {"shuffle_source": True}, {"target_fraction": 0.5},
          {"tab": "fourier"}, {"tab": "edges"}, {"tab": "theory"}, {"tab": "kernels"}, {"tab": "explore"},
          {"dataset": "gaussians", "size": 6000, "max_iter": 1}, {"method": "graph-adapter"},
          {"dataset": "turntable", "method": "sda", "views": 600}]
for changes in scenarios:
    assert state.apply(changes), state.last_error
    state.wait()
    assert list_compiled_signatures() == preloaded, (changes, list_compiled_signatures() - preloaded)
"""


@pytest.mark.slow
def test_no_setting_compiles_anything_after_the_warm_up():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
