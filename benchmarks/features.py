"""Time the remaining features at a typical size and at ten times that size. Time should grow at most linearly."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scale import make_clusters
from benchmarks.timing import measure_interleaved, measure_seconds
from gda_core import SDADAGL, Task, io, theory, warm_up
from gda_core.sweep import Sweep
from gda_dashboard.animation import export_html
from gda_dashboard.model.state import State
from gda_dashboard.tabs import make_panel

TYPICAL_NODES, N_FEATURES = 1_000, 50
TABS = ("explore", "fourier", "edges", "compare", "theory", "kernels", "export")
GDA = Path(sys.executable).with_name("gda")


def run_command(*arguments: object) -> None:
    subprocess.run(list(map(str, arguments)), check=True, capture_output=True)


def measure_first_render(tab: str, n: int) -> float:
    """Measure the Python time of the first render of `tab` on a finished run of `n` nodes, with an empty cache."""
    state = State()
    state.use_task(make_clusters(n, N_FEATURES))
    state.wait()
    panel = make_panel(tab, state)
    return measure_seconds(lambda: (panel.set_visible(True), state.wait()))


def write_tables(task: Task, directory: Path, suffix: str) -> list[Path]:
    paths = [directory / f"{domain_name}{suffix}" for domain_name in ("source", "target")]
    for path, domain in zip(paths, (task.source, task.target), strict=True):
        table = pd.DataFrame(domain.X.round(4)).add_prefix("x").assign(label=np.where(domain.known, domain.y, np.nan))
        {".csv": table.to_csv, ".xlsx": table.to_excel, ".parquet": table.to_parquet}[suffix](path, index=False)
    return paths


def make_operations(n: int, directory: Path) -> dict[str, Callable[[], object]]:
    directory.mkdir()
    task = make_clusters(n, N_FEATURES)
    model = SDADAGL().fit(task.target, source=task.source)
    files = {suffix: write_tables(task, directory, suffix) for suffix in (".csv", ".xlsx", ".parquet")}
    last_snapshot, workspace = model.history_[-1], io.Workspace(task, "sda-dagl", {})
    return {
        "the bound": lambda: (
            theory.snapshot_error_bound(last_snapshot, task),
            theory.snapshot_variation_bound(last_snapshot),
        ),
        "a sweep of 18 fits": lambda: Sweep(task, ["sda-dagl", "poisson"], {"n_neighbors": [5, 10, 15]}, draws=3).run(),
        **{f"read two {suffix} files": partial(io.read_task, *paths) for suffix, paths in files.items()},
        "write predictions": lambda: io.write_predictions(directory / "predictions.csv", task, model),
        "write GraphML": lambda: io.write_graph(directory / "graph.graphml", task, model),
        "save a workspace": lambda: workspace.save(directory / "run.gda"),
        "open a workspace": lambda: io.load_workspace(directory / "run.gda"),
        "write the animation": lambda: export_html(directory / "run.html", model, task),
        "gda run": lambda: run_command(GDA, "run", *files[".csv"], "--out", directory / "predictions.csv"),
    }


def print_times(name: str, typical: float, large: float) -> None:
    print(f"{name:26}{typical * 1e3:8.0f} ms {large * 1e3:8.0f} ms {large / typical:6.1f}×", flush=True)


def main() -> None:
    warm_up()
    sizes = TYPICAL_NODES, 10 * TYPICAL_NODES
    print(f"{TYPICAL_NODES:,} and {10 * TYPICAL_NODES:,} nodes per domain, {N_FEATURES} features")
    for tab in TABS:
        measure_first_render(tab, TYPICAL_NODES)  # warm-up: loads the tab's modules
        print_times(f"open the {tab} tab", *(measure_first_render(tab, n) for n in sizes))
    with tempfile.TemporaryDirectory() as directory:
        typical, large = (make_operations(n, Path(directory) / str(n)) for n in sizes)
        for name in typical:
            print_times(name, *measure_interleaved(typical[name], large[name], repeats=3))

    startup_commands = {
        "python": (sys.executable, "-c", "pass"),
        "gda --help": (GDA, "--help"),
        "import gda_core": (sys.executable, "-c", "import gda_core"),
        "import sklearn": (sys.executable, "-c", "import sklearn"),
        "from gda_core import SDADAGL": (sys.executable, "-c", "from gda_core import SDADAGL"),
    }
    times = measure_interleaved(*(partial(run_command, *arguments) for arguments in startup_commands.values()))
    for name, seconds in zip(startup_commands, times, strict=True):
        print(f"{name:30}{seconds * 1e3:6.0f} ms {seconds / times[0]:6.1f}× Python's start")


if __name__ == "__main__":
    main()
