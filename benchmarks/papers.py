"""Print the tables of docs/data-sets.md, kernels.md, bound.md and claims.md. Nothing here is timed.

`python -m benchmarks.papers [NAME ...]` prints the named tables, or all.
"""

import sys
from collections.abc import Iterable

import numpy as np

from gda_core import Domain, load_dataset, make_method, theory
from gda_core.data.task import Task
from gda_core.datasets import DATASETS
from gda_core.methods.kernels import EigenvectorRegression, OrderConstrainedKernel, SpectralKernel, Tikhonov
from gda_core.methods.kernels.parameters import KERNELS
from gda_core.methods.loop import AdaptationLoop
from gda_core.sweep import PRESETS, preset_sweep, summarize

N_DRAWS = 15
EXACT_SETTINGS = {"update": "exact", "adaptive_bounds": False}


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def list_available_datasets() -> list[str]:
    return [name for name, data in DATASETS.items() if name != "drawn" and not (data.missing and data.missing())]


def draw_labels(name: str) -> list[Task]:
    task = load_dataset(name)
    return [task.reveal(task.settings["labels_per_class"], seed) for seed in range(N_DRAWS)]


def fit_sda_dagl(task: Task, **changes: object) -> AdaptationLoop:
    return make_method("sda-dagl", **{**task.settings, **changes}).fit(task.target, source=task.source)


def print_data_sets() -> None:
    print_row(["data set", "SDA", "SDA-DAGL", "SDA, shuffled source", "SDA-DAGL, shuffled source"])
    for name in list_available_datasets():
        errors = []
        for seed, task in enumerate(draw_labels(name)):
            models = fit_sda_dagl(task), fit_sda_dagl(task.with_shuffled_source(seed))
            errors.append([task.error(m.classes_[m.history_[k].target.predicted]) for m in models for k in (0, -1)])
        print_row([name, *(f"{error:.1%}" for error in np.array(errors).mean(axis=0))])


def print_defaults() -> None:
    print_row(["data set", "SDA", "SDA-DAGL", "without the fallback", "with uniform bounds too"])
    for name in ["spirals", "turntable", "moons", "manifolds", "bands", "digits", *list_paper_datasets()]:
        errors = []
        for task in draw_labels(name):
            changes = {"max_iter": 0}, {}, {"fallback": "never"}, {"adaptive_bounds": False}
            models = (make_method("sda-dagl", **settings) for settings in changes)
            errors.append([task.error(model.fit(task.target, source=task.source).transduction_) for model in models])
        print_row([name, *(f"{100 * error:.1f}" for error in np.mean(errors, axis=0))])


def print_kernels() -> None:
    models = {
        "eigenvector regression": EigenvectorRegression(),
        **{f"Tikhonov, {smoother}": Tikhonov(smoother=smoother) for smoother in ("laplacian", "power", "heat")},
        **{kernel: SpectralKernel(kernel=kernel) for kernel in KERNELS},
        "regularized, SVM": SpectralKernel(loss="svm"),
        "order-constrained": OrderConstrainedKernel(),
    }
    columns = {name: [(task, task.target) for task in draw_labels(name)] for name in ("moons", "digits", "turntable")}
    columns["turntable, learnt graph"] = [
        (task, Domain(y=task.target.y, graph=fit_sda_dagl(task).history_[-1].target.graph))
        for task in draw_labels("turntable")
    ]
    print_row(["method", *columns])
    for name, model in models.items():
        errors = ([task.error(model.fit(target).transduction_) for task, target in cases] for cases in columns.values())
        print_row([name, *(f"{np.array(column).mean():.1%}" for column in errors)])


def print_bound() -> None:
    task = draw_labels("turntable")[0]
    print_row(["iteration", "‖f̂ − f‖²", "log₁₀ bound", "Q", "log₁₀ κ", "w^min", "B", "B̂"])
    for snapshot in fit_sda_dagl(task).history_[::5]:
        bound = theory.snapshot_error_bound(snapshot, task)
        layers = bound.layers
        terms = [bound.value, bound.log10_bound, layers.count, layers.log10_kappa, layers.lightest]
        terms += [bound.true_variation, bound.estimate_variation]
        print_row([snapshot.iteration, *(f"{term:.4g}" for term in terms)])


def print_density() -> None:
    print_row(["d", "sampling", "predicted", "error", "δ", "Δ_W", "ρ_max", "β at the largest N"])
    for dimension in (1, 2):
        for sampling in ("independent", "shared"):
            summary = theory.density_summary(list(theory.sampling_density(dimension=dimension, sampling=sampling)))
            fields = "error", "eigenvalue_gap", "weight_gap", "rho_max"
            exponents = [-1 / dimension, *(theory.decay_exponent(summary["size"], summary[f]) for f in fields)]
            print_row([dimension, sampling, *(f"{s:+.2f}" for s in exponents), f"{summary['overlap'][-1]:.2f}"])


def list_paper_datasets() -> list[str]:
    return [name for name in ("gaussians", "coil20") if name in list_available_datasets()]


def print_edges() -> None:
    print_row(
        [
            "data set, update",
            "within a class, after 1",
            "between classes, after 1",
            "within, after 10",
            "between, after 10",
        ]
    )
    for name in list_paper_datasets():
        for update, changes in (("gradual", {}), ("exact", EXACT_SETTINGS)):
            kept_fractions = []
            for task in draw_labels(name):
                graphs = [snapshot.target.graph for snapshot in fit_sda_dagl(task, **changes).history_]
                counts = [np.bincount(task.truth[graph.i] != task.truth[graph.j], minlength=2) for graph in graphs]
                kept_fractions.append(np.r_[counts[1] / counts[0], counts[10] / counts[0]])
            print_row([f"{name}, {update}", *(f"{fraction:.0%}" for fraction in np.mean(kept_fractions, axis=0))])


def print_claims() -> None:
    """Print the presets' mean errors in percent, as `gda sweep --preset` does, with one column per first parameter."""
    for preset, (column_parameter, *row_parameters) in ((name, list(preset.vary)) for name, preset in PRESETS.items()):
        print_row([preset, *PRESETS[preset].vary[column_parameter]])
        for name in list_paper_datasets():
            methods = {method: method for method in PRESETS[preset].methods}
            exact = make_method("sda-dagl", **{**load_dataset(name).settings, **EXACT_SETTINGS})
            sweep = preset_sweep(preset, name, methods={**methods, "SDA-DAGL, exact": exact})
            for (*values, method), row in summarize(sweep.run(n_jobs=-1)).groupby(
                [*row_parameters, "method"], sort=False
            ):
                title = ", ".join([name, sweep.get_method_title(method), *(f"n = {value}" for value in values)])
                print_row([title, *(f"{100 * mean:.1f}" for mean in row["mean"])])


TABLES = {
    "data-sets": print_data_sets,
    "defaults": print_defaults,
    "kernels": print_kernels,
    "bound": print_bound,
    "density": print_density,
    "edges": print_edges,
    "claims": print_claims,
}


def main(names: Iterable[str] = TABLES) -> None:
    for name in names:
        TABLES[name]()
        print()


if __name__ == "__main__":
    main(sys.argv[1:] or TABLES)
