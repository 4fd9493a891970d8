"""The parameters of the single-graph methods."""

from dataclasses import replace

from gda_core.parameters import Parameter

KERNELS = ("regularized", "diffusion", "random-walk", "inverse-cosine", "pseudoinverse")
NORMALIZED_ONLY = ("random-walk", "inverse-cosine")

# fmt: off
KERNEL = Parameter(
    "kernel", "Kernel", "The spectral transform r(λ): each eigenvector gets the weight 1 / r(λ).",
    "regularized", str, choices=KERNELS,
)
LAPLACIAN = Parameter(
    "laplacian", "Laplacian", "Combinatorial is D − W; normalized is D^−½ (D − W) D^−½, with eigenvalues up to 2.",
    "normalized", str, choices=("normalized", "combinatorial"),
)
TIKHONOV_LAPLACIAN = replace(LAPLACIAN, default="combinatorial")
LOSS = Parameter(
    "loss", "Loss", "Squared gives kernel ridge regression; svm gives one support vector machine per class.",
    "squared", str, choices=("squared", "svm"),
)
GAMMA = Parameter(
    "gamma", "γ", "The regularisation strength: the weight of smoothness relative to the loss on the labels.",
    1e-4, float, 1e-10, 1e10, (1e-7, 100), log=True,
)
ORDERED_GAMMA = replace(GAMMA, default=0.01)
SIGMA2 = Parameter(
    "sigma2", "σ²", "The kernel's width: a larger σ² gives a lower cutoff frequency.",
    100.0, float, 1e-6, 1e6, (0.1, 10_000), log=True,
)
WALK_OFFSET = Parameter(
    "walk_offset", "a", "The offset a in (aI − L)ᵖ: a larger a gives the random walk a higher self-loop probability.",
    2.0, float, 2, 10, (2, 10),
)
WALK_STEPS = Parameter(
    "walk_steps", "p", "The number of random walk steps; the kernel is zero between nodes more than p hops apart.",
    50, int, 1, 100, (1, 100),
)
SMOOTHER = Parameter(
    "smoother", "Smoother", "The roughness penalty fᵀSf: S is L, its p-th power, or exp(tL).",
    "laplacian", str, choices=("laplacian", "power", "heat"),
)
POWER = Parameter(
    "power", "p", "The power of the Laplacian: a larger p penalises high frequencies more.",
    2, int, 1, 6, (1, 4),
)
HEAT_TIME = Parameter(
    "heat_time", "t", "The time t in exp(tL): a larger t penalises high frequencies more.",
    10.0, float, 1e-6, 1e6, (0.1, 1000), log=True,
)
N_EIGENVECTORS = Parameter(
    "n_eigenvectors", "Eigenvectors", "The number of lowest eigenvectors in the kernel; by default, all.",
    None, int, 1, 100_000, (1, 200),
)
N_WEIGHTS = Parameter(
    "n_weights", "Eigenvectors", "The number of lowest eigenvectors whose weights are optimised.",
    50, int, 1, 1000, (2, 200),
)
EDGE_WEIGHTS = Parameter(
    "edge_weights", "Edge weights", "Gaussian weights decrease with distance; binary gives every edge the weight 1.",
    "gaussian", str, choices=("gaussian", "binary"),
)
OUT_OF_SAMPLE = Parameter(
    "out_of_sample", "New points", "Average the nearest nodes' probabilities, or evaluate the kernel expansion (23).",
    "neighbors", str, choices=("neighbors", "kernel"),
)
# fmt: on
