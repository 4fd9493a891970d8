"""The menu of the Kernels tab: the formulas and controls of each registered graph kernel method."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, cast

from gda_core.data.domain import Domain
from gda_core.data.task import Task
from gda_core.graphs.graph import Graph
from gda_core.methods.kernels import (
    EigenvectorRegression,
    KernelClassifier,
    OrderConstrainedKernel,
    SpectralKernel,
    Tikhonov,
)
from gda_core.methods.kernels import parameters as p
from gda_core.parameters import Parameter
from gda_core.registry import get_method_class, list_method_names, make_method

GRAPH_CACHE_SIZE = 12
OBJECTIVE_FORMULA = r"\min_f\ \tfrac1k \textstyle\sum_i \mathrm{loss}(y_i, f_i) + \gamma\, f^T K^{-1} f"

# An estimator parameter whose default differs between entries needs a separate tab setting.
N_VECTORS = Parameter(
    "n_vectors",
    "Eigenvectors",
    "How many of the lowest eigenvectors are fitted to the labels.",
    5,
    int,
    1,
    1000,
    (1, 60),
)
ORDERED_GAMMA = replace(p.ORDERED_GAMMA, name="ordered_gamma")
_KERNEL_CONTROLS = (p.GAMMA, p.LOSS, p.N_EIGENVECTORS)
TIKHONOV_LAPLACIAN = replace(p.TIKHONOV_LAPLACIAN, name="tikhonov_laplacian")


@dataclass(frozen=True)
class KernelEntry:
    """A menu item: a registered method with `fixed_settings`.

    `controls` maps the name of each adjustable estimator parameter to the tab setting that supplies it.
    """

    heading: str
    formulas: tuple[str, ...]
    explanation: str
    method: str
    controls: Mapping[str, Parameter]
    fixed_settings: Mapping[str, Any] = field(default_factory=dict)


def _find_method_name(method_class: type[KernelClassifier]) -> str:
    return next(name for name in list_method_names() if get_method_class(name) is method_class)


def _make_spectral_entry(
    kernel: str, heading: str, formula: str, explanation: str, *parameters: Parameter
) -> KernelEntry:
    laplacian = () if kernel in p.NORMALIZED_ONLY else (p.LAPLACIAN,)
    controls = {parameter.name: parameter for parameter in (*parameters, *_KERNEL_CONTROLS, *laplacian)}
    return KernelEntry(
        heading,
        (formula, OBJECTIVE_FORMULA),
        explanation,
        _find_method_name(SpectralKernel),
        controls,
        {"kernel": kernel},
    )


def _make_tikhonov_entry(smoother: str, name: str, matrix: str, *parameters: Parameter) -> KernelEntry:
    return KernelEntry(
        f"Tikhonov, {name}",
        (
            rf"\min_{{1^T f = 0}}\ \tfrac1k \textstyle\sum_i (\tilde y_i - f_i)^2 + \gamma\, f^T {matrix} f",
            r"|R_k - R| \le \beta + c\, \big(k\beta + (K + M)^2\big)",
            r"\beta = \tfrac{3M\sqrt k}{(k\gamma\lambda_2 - 1)^2} + \tfrac{4M}{k\gamma\lambda_2 - 1},"
            r"\ c^2 = \tfrac2k \ln \tfrac2\delta",
        ),
        "With probability 1 − δ = 95%, the loss R<sub>k</sub> on the k labels is this close to the loss R on all "
        "nodes. K bounds |f|, and M bounds |ỹ|.",
        _find_method_name(Tikhonov),
        {parameter.name: parameter for parameter in (*parameters, p.GAMMA, p.N_EIGENVECTORS)}
        | {"laplacian": TIKHONOV_LAPLACIAN},
        {"smoother": smoother},
    )


KERNEL_MENU = {
    "regularized": _make_spectral_entry(
        "regularized",
        "Regularised Laplacian",
        r"K = (I + \sigma^2 L)^{-1}",
        "A low-pass filter with slow decay. A larger σ² attenuates more frequencies, so labels propagate farther.",
        p.SIGMA2,
    ),
    "diffusion": _make_spectral_entry(
        "diffusion",
        "Diffusion",
        r"K = \exp(-\sigma^2 L / 2)",
        "A column is the heat that has spread from one node after a time σ²/2. High frequencies decay exponentially.",
        p.SIGMA2,
    ),
    "random-walk": _make_spectral_entry(
        "random-walk",
        "Random walk",
        "K = (aI - L)^p",
        "A column follows a lazy walk of p steps, so no label reaches farther than p hops.",
        p.WALK_STEPS,
        p.WALK_OFFSET,
    ),
    "inverse-cosine": _make_spectral_entry(
        "inverse-cosine",
        "Inverse cosine",
        r"K = \cos(\pi L / 4)",
        "It passes most frequencies, so a column decays quickly and changes sign every two hops. It needs many labels.",
    ),
    "pseudoinverse": _make_spectral_entry(
        "pseudoinverse",
        "Pseudoinverse",
        r"K = L^+ = \textstyle\sum_{\lambda_i > 0} u_i u_i^T / \lambda_i",
        "It omits the zero frequency, so a column is positive near its node and negative far from it.",
    ),
    "order-constrained": KernelEntry(
        "Order-constrained",
        (r"K = \textstyle\sum_i \mu_i u_i u_i^T, \quad \mu_2 \ge \mu_3 \ge \dots \ge 0", OBJECTIVE_FORMULA),
        "The filter is learnt: of all weights that decrease with frequency, these align K best with the labels.",
        _find_method_name(OrderConstrainedKernel),
        {"n_weights": p.N_WEIGHTS, "gamma": ORDERED_GAMMA, "loss": p.LOSS, "laplacian": p.LAPLACIAN},
    ),
    "eigenvector-regression": KernelEntry(
        "Eigenvector regression",
        (r"\min_\alpha \textstyle\sum_i \big(y_i - \sum_{j \le p} \alpha_j u_j(i)\big)^2",),
        "An ideal low-pass filter: the lowest p frequencies pass in full, and no other does.",
        _find_method_name(EigenvectorRegression),
        {"n_components": N_VECTORS, "laplacian": p.LAPLACIAN},
    ),
    "tikhonov": _make_tikhonov_entry("laplacian", "Laplacian", "L"),
    "tikhonov-power": _make_tikhonov_entry("power", "power", "L^p", p.POWER),
    "tikhonov-heat": _make_tikhonov_entry("heat", "heat", "e^{tL}", p.HEAT_TIME),
}

KERNEL = Parameter(
    "kernel",
    "Kernel",
    "The graph kernel method that classifies the target.",
    "regularized",
    str,
    choices=tuple(KERNEL_MENU),
)
GRAPH = Parameter(
    "graph",
    "Graph",
    "Learnt is the target's graph at the iteration that is shown; starting is the one before any learning.",
    "learnt",
    str,
    choices=("learnt", "starting"),
)


def relabel_parameters(message: str, entry: KernelEntry) -> str:
    """Replace each estimator parameter that `message` names with the label of its control in `entry`."""
    labels = {name: parameter.label for name, parameter in entry.controls.items() if name not in ("loss", "power")}
    return re.sub(r"(?<!\()\b\w+\b", lambda match: labels.get(match[0], match[0]), message)


def fit_kernel_method(task: Task, graph: Graph, values: Mapping[str, Any]) -> KernelClassifier:
    """Fit the menu item that the setting `values` select to the target labels of `task`, on `graph`."""
    name = values[f"kernels.{KERNEL.name}"]
    controls = (*KERNEL_MENU[name].controls.items(), (p.EDGE_WEIGHTS.name, p.EDGE_WEIGHTS))
    return _fit_cached(
        task, graph, name, tuple((argument, values[f"kernels.{parameter.name}"]) for argument, parameter in controls)
    )


@lru_cache(maxsize=3)
def _fit_cached(task: Task, graph: Graph, name: str, arguments: tuple[tuple[str, Any], ...]) -> KernelClassifier:
    entry = KERNEL_MENU[name]
    model = cast(KernelClassifier, make_method(entry.method, **entry.fixed_settings, **dict(arguments)))
    return model.fit(_get_graph_domain(graph), task.target.y, source=task.source)


@lru_cache(GRAPH_CACHE_SIZE)
def _get_graph_domain(graph: Graph) -> Domain:
    """Wrap `graph` in a Domain, which caches its eigendecomposition between fits."""
    return Domain(graph=graph)
