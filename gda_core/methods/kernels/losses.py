"""Linear models on a kernel's feature map. Each returns coefficients of shape (n_features, n_classes)."""

import numpy as np
from scipy.linalg import null_space

MAX_SVM_OPERATIONS = 2e9


def fit_ridge(
    features: np.ndarray,
    targets: np.ndarray,
    gamma: float,
    n_unpenalized: int = 0,
    orthogonal_to: np.ndarray | None = None,
) -> np.ndarray:
    """Minimise (1/k) ‖Φw − Y‖² + γ‖w‖² for k rows of `features` Φ and `targets` Y; return the minimum-norm solution.

    The last `n_unpenalized` coefficients are not penalised, and w is constrained to be orthogonal to `orthogonal_to`.
    """
    n_labels, n_features = features.shape
    design = np.vstack([features, np.sqrt(n_labels * gamma) * np.eye(n_features - n_unpenalized, n_features)])
    response = np.vstack([targets, np.zeros((n_features - n_unpenalized, targets.shape[1]))])
    if orthogonal_to is None:
        return np.linalg.lstsq(design, response)[0]
    feasible_basis = null_space(orthogonal_to[None])
    return feasible_basis @ np.linalg.lstsq(design @ feasible_basis, response)[0]


def fit_linear_svm(features: np.ndarray, targets: np.ndarray, gamma: float) -> np.ndarray:
    """Minimise (1/k) Σ max(0, 1 − yᵢ φᵢᵀw) + γ‖w‖² for each column of `targets`, with no intercept, as in (27).

    `LinearSVC` emits a `ConvergenceWarning` at its iteration limit, which is derived from `MAX_SVM_OPERATIONS`.
    """
    from sklearn.svm import LinearSVC

    if targets.shape[1] == 1:
        return np.zeros((features.shape[1], 1))
    svm = LinearSVC(
        C=1 / (2 * len(features) * gamma),
        loss="hinge",
        fit_intercept=False,
        tol=1e-6,
        max_iter=int(np.clip(MAX_SVM_OPERATIONS / features.size, 1e3, 1e6)),
        random_state=0,
    )
    coefficients = svm.fit(features, targets.argmax(axis=1)).coef_.T
    return np.hstack([-coefficients, coefficients]) if targets.shape[1] == 2 else coefficients
