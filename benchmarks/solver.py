"""Time an SDA-DAGL fit against the same algorithm on SciPy's general-purpose solvers."""

from collections.abc import Iterator
from functools import partial

from benchmarks.scale import make_clusters
from benchmarks.textbook import fit_textbook
from benchmarks.timing import format_speedups, measure_interleaved
from gda_core import SDADAGL, Domain, Task, load_dataset
from gda_core.datasets import DownloadNeeded

SETTINGS = {"n_components": 10, "d_min": 4, "d_max": 6, "max_iter": 5}
UPDATES = ("exact", "gradual")


def iter_tasks() -> Iterator[Task]:
    for name in ("gaussians", "coil20", "digits"):
        try:
            yield load_dataset(name).reveal(3)
        except DownloadNeeded as reason:
            print(f"{name} is skipped. {reason}")
    yield make_clusters(10_000, 10, cluster_std=4)


def fit_sda_dagl(task: Task, update: str) -> SDADAGL:
    """Fit on new Domain objects, so that no cached result is reused."""
    model = SDADAGL(**SETTINGS, update=update)
    return model.fit(task.target.X, task.target.y, source=Domain(task.source.X, task.source.y))


def main() -> None:
    speedups = []
    for task in iter_tasks():
        run_textbook = partial(
            fit_textbook, SDADAGL(**SETTINGS), task.source.X, task.source.y, task.target.X, task.target.y
        )
        textbook_seconds, *update_times = measure_interleaved(
            run_textbook, *(partial(fit_sda_dagl, task, update) for update in UPDATES), repeats=3
        )
        speedups.append([textbook_seconds / seconds for seconds in update_times])
        line = (
            f"{task.name:10}{task.target.n_nodes:7,} nodes  "
            f"textbook {textbook_seconds * 1e3:5.0f} ms {task.error(run_textbook()):6.1%}"
        )
        for update, seconds in zip(UPDATES, update_times, strict=True):
            error = task.error(fit_sda_dagl(task, update).transduction_)
            line += f"  {update} {seconds * 1e3:6.1f} ms {error:6.1%} {textbook_seconds / seconds:5.1f}×"
        print(line, flush=True)
    for update, column in zip(UPDATES, zip(*speedups, strict=True), strict=True):
        print(f"{update}: {format_speedups(list(column))}")


if __name__ == "__main__":
    main()
