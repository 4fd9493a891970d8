"""Measure GraphAdapter's accuracy, ablations, calibration and active learning on a directory of tasks.

    python -m benchmarks.adapter TASKS [--peers CSV] [--draws N] [--only SECTION ...]

A task is an .npz file with X_source, y_source, X_target and y_target. A row of the --peers file holds a task name,
the labels per class, a baseline's name, and its percentage error on each draw. Geometric means clip errors below at 1%.
"""

import argparse
import csv
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from gda_core import Domain, GraphAdapter, Task, load_dataset, make_method
from gda_core.methods.adapter import BASE_CLASSIFIER_DESCRIPTIONS
from gda_core.methods.base import GraphClassifier

LABELS_PER_CLASS = (1, 3)
MIN_ERROR_PERCENT = 1.0
N_CONFIDENCE_BINS = 10
SECTIONS = ("accuracy", "ablation", "calibration", "suggestions", "bands")


def read_tasks(directory: Path) -> list[Task]:
    files = {path.stem: np.load(path) for path in sorted(directory.glob("*.npz"))}
    if not files:
        raise SystemExit(f"TASKS must be a directory of .npz files; {directory} contains none.")
    return [
        Task(name, Domain(file["X_source"], file["y_source"]), Domain(file["X_target"]), file["y_target"])
        for name, file in files.items()
    ]


def iter_label_draws(task: Task, per_class: int, n_draws: int) -> Iterator[Task]:
    """Yield the label draws on which the `--peers` errors were measured."""
    for draw in range(n_draws):
        rng, y = np.random.default_rng([per_class, draw]), np.full(len(task.truth), -1)
        for label in np.unique(task.truth):
            y[rng.choice(np.flatnonzero(task.truth == label), per_class, replace=False)] = label
        yield Task(task.name, task.source, task.target.with_labels(y), task.truth)


def compute_error(model: GraphClassifier, task: Task) -> float:
    return 100 * (task.error(model.fit(task.target, source=task.source).transduction_) or 0)


def compute_mean_errors(measure: Callable[[Task], float], task: Task, n_draws: int) -> list[float]:
    return [
        float(np.mean([measure(labelled_task) for labelled_task in iter_label_draws(task, n, n_draws)]))
        for n in LABELS_PER_CLASS
    ]


def compute_clipped_geometric_mean(errors: np.ndarray) -> float:
    return geometric_mean(np.maximum(errors, MIN_ERROR_PERCENT).ravel())


def print_accuracy(tasks: list[Task], n_draws: int, baseline_file: Path | None) -> None:
    best_baseline_errors: dict[tuple[str, int], float] = {}
    for name, count, _, *errors in csv.reader(baseline_file.read_text().splitlines() if baseline_file else ()):
        key = name, int(count)
        best_baseline_errors[key] = min(best_baseline_errors.get(key, np.inf), np.array(errors[:n_draws], float).mean())
    ratios = []
    for task in tasks:
        columns = []
        for count, gda_error in zip(
            LABELS_PER_CLASS, compute_mean_errors(partial(compute_error, GraphAdapter()), task, n_draws), strict=True
        ):
            columns.append(f"{count} per class {gda_error:5.1f}%")
            if (baseline_error := best_baseline_errors.get((task.name, count))) is not None:
                ratios.append(max(gda_error, MIN_ERROR_PERCENT) / max(baseline_error, MIN_ERROR_PERCENT))
                columns.append(f"best baseline {baseline_error:5.1f}%  {ratios[-1]:.2f}  ")
        print(f"{task.name:24}", *columns)
    if ratios:
        print(f"error over the best baseline's: geometric mean {geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


def make_ablated_adapter(excluded_name: str) -> GraphAdapter:
    return type(
        "Ablated",
        (GraphAdapter,),
        {"enabled_classifiers": tuple(name for name in BASE_CLASSIFIER_DESCRIPTIONS if name != excluded_name)},
    )()


def print_ablation(tasks: list[Task], n_draws: int) -> None:
    variants: dict[str, Callable[[Task], float]] = {
        "shuffled source": lambda task: compute_error(GraphAdapter(), task.with_shuffled_source()),
        "no graph learning": partial(compute_error, GraphAdapter(max_iter=0)),
        **{
            f"no {excluded_name}": partial(compute_error, make_ablated_adapter(excluded_name))
            for excluded_name in BASE_CLASSIFIER_DESCRIPTIONS
        },
    }
    tasks = [*tasks, load_dataset("bands")]
    full_model_errors = np.array(
        [compute_mean_errors(partial(compute_error, GraphAdapter()), task, n_draws) for task in tasks]
    )
    for title, measure in variants.items():
        errors = np.array([compute_mean_errors(measure, task, n_draws) for task in tasks])
        ratios = [
            compute_clipped_geometric_mean(variant_errors) / compute_clipped_geometric_mean(full_errors)
            for variant_errors, full_errors in zip(errors, full_model_errors, strict=True)
        ]
        worst_index = int(np.argmax(ratios))
        print(
            f"{title:20} error ×{geometric_mean(ratios):.2f}; largest on {tasks[worst_index].name}: "
            f"{full_model_errors[worst_index].mean():.1f}% → {errors[worst_index].mean():.1f}%"
        )


def compute_calibration_error(confidence: np.ndarray, is_correct: np.ndarray) -> float:
    """Compute the expected calibration error over `N_CONFIDENCE_BINS` bins of equal width."""
    bins = np.minimum((confidence * N_CONFIDENCE_BINS).astype(int), N_CONFIDENCE_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - is_correct)).sum() / len(is_correct))


def print_calibration(tasks: list[Task], n_draws: int) -> None:
    def compute_outcomes(model: GraphClassifier, task: Task) -> np.ndarray:
        model.fit(task.target, source=task.source)
        outcome_rows = np.array([model.label_distributions_.max(axis=1), model.transduction_ == task.truth])
        return outcome_rows[:, ~task.target.known]

    for name in ("graph-adapter", "poisson", "label-spreading"):
        outcomes_by_task = {
            task.name: np.hstack(
                [
                    compute_outcomes(make_method(name), labelled_task)
                    for n in LABELS_PER_CLASS
                    for labelled_task in iter_label_draws(task, n, n_draws)
                ]
            )
            for task in tasks
        }
        calibration_errors = {
            task: compute_calibration_error(*task_outcomes) for task, task_outcomes in outcomes_by_task.items()
        }
        worst = max(calibration_errors, key=calibration_errors.__getitem__)
        print(
            f"{name:16} calibration error {np.mean(list(calibration_errors.values())):.3f}, "
            f"worst {calibration_errors[worst]:.3f} on {worst}"
        )
        confidence, is_correct = np.hstack(list(outcomes_by_task.values()))
        for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1)):
            if (in_bin := (confidence > low) & (confidence <= high)).any():
                print(f"    confidence {low:.0%} to {high:.0%}: {is_correct[in_bin].mean():.1%} correct")


def print_active_learning(tasks: list[Task], n_draws: int) -> None:
    """Compare `suggest` with random selection. Start with one label per class, and add n_classes per round."""

    def run_active_learning(
        task: Task, select_nodes: Callable[[GraphAdapter, Task, int], np.ndarray], n_rounds: int
    ) -> list[float]:
        model = GraphAdapter()
        errors = [compute_error(model, task)]
        for _ in range(n_rounds):
            for node in select_nodes(model, task, len(model.classes_)):
                task = task.with_label(node, task.truth[node])
            errors.append(compute_error(model, task))
        return errors

    def select_randomly(_: GraphAdapter, task: Task, count: int) -> np.ndarray:
        return rng.choice(np.flatnonzero(~task.target.known), count, replace=False)

    rng = np.random.default_rng(0)
    print("labels, in multiples of the class count:", *(f"{multiple:6}" for multiple in range(1, 9)))
    for title, select_nodes, n_rounds in (
        ("suggested", lambda model, _, count: model.suggest(count), 3),
        ("random", select_randomly, 7),
    ):
        errors = np.mean(
            [
                [
                    run_active_learning(labelled_task, select_nodes, n_rounds)
                    for labelled_task in iter_label_draws(task, 1, n_draws)
                ]
                for task in tasks
            ],
            1,
        )
        print(f"{title:40}", *(f"{compute_clipped_geometric_mean(column):5.1f}%" for column in errors.T))


def print_bands(n_draws: int) -> None:
    for count in (1, 2, 3):
        labelled_task = [load_dataset("bands").reveal(count, seed) for seed in range(n_draws)]
        gda_error, baseline_error = (
            np.mean([compute_error(make_method(name), task) for task in labelled_task])
            for name in ("graph-adapter", "poisson")
        )
        print(
            f"{count} per class {gda_error:5.1f}%  Poisson learning {baseline_error:5.1f}%  "
            f"{gda_error / baseline_error:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    args = parser.parse_args()
    tasks = read_tasks(args.tasks)
    sections: dict[str, Callable[[int], None]] = {
        "accuracy": partial(print_accuracy, tasks, baseline_file=args.peers),
        "ablation": partial(print_ablation, tasks),
        "calibration": partial(print_calibration, tasks),
        "suggestions": partial(print_active_learning, tasks),
        "bands": print_bands,
    }
    for name in args.only:
        print(f"\n# {name}", flush=True)
        sections[name](args.draws)


if __name__ == "__main__":
    main()
