"""RBF kernel ridge regression on the source, which target labels then update."""

import numpy as np
import scipy.linalg as la

from gda_core._utils.threads import map_in_threads
from gda_core.methods.adapter.constants import MIN_EXPONENT, N_LOCAL_NEIGHBORS, SAMPLE_SIZE
from gda_core.methods.adapter.embedding import compute_squared_norms
from gda_core.methods.adapter.probability import encode_centered_one_hot, fit_logit_scale
from gda_core.methods.adapter.sampling import VALIDATION_ROWS, TrainingSet

_ALPHAS = (0.1, 0.5, 2.5)


class KernelRidgeClassifier:
    """A classifier of the `source`, with its bandwidth, penalty and logit scale chosen by leave-one-out validation.

    `cv_logits` are the leave-one-out logits of the source's validation rows.
    """

    def __init__(self, source: TrainingSet) -> None:
        self.n_classes = source.n_classes
        Y = encode_centered_one_hot(source.y, source.n_classes).astype(np.float32)
        scale = float(source.X.var(axis=0).sum() + 1e-12) ** -0.5
        X = (scale * source.X).astype(np.float32)
        locality, self.alpha = _select_hyperparameters(X[VALIDATION_ROWS], Y[VALIDATION_ROWS])
        exponents = compute_negative_squared_distances(X, X)
        gamma = _compute_neighbor_gamma(exponents) ** locality if locality else 1.0
        self.scale, self.X = scale * gamma**0.5, X * np.float32(gamma**0.5)
        exponents *= gamma
        self.factor = _factorize(_exponentiate_in_place(exponents), self.alpha)
        self.dual_coef = la.cho_solve((self.factor, True), Y, check_finite=False)
        self.coverage_coef = la.cho_solve((self.factor, True), np.ones(len(Y), np.float32), check_finite=False)
        # The trailing block of the Cholesky factor gives that of the inverse, and so the leave-one-out residuals.
        rows = VALIDATION_ROWS
        cv_scores = Y[rows] - self.dual_coef[rows] / _compute_inverse_diagonal(self.factor[rows, rows])
        self.logit_scale = fit_logit_scale(cv_scores, source.y[rows])
        self.cv_logits = self.logit_scale * cv_scores

    def predict_logits(
        self, X_target: np.ndarray, nodes: np.ndarray, codes: np.ndarray, log_prior: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Predict the logits at `X_target`, given the class `codes` at `nodes`, which get leave-one-out logits.

        The source's `log_prior` is subtracted in proportion to the coverage, the regression of the constant 1. Far from
        the source the scores decay to 0 and hold no prior, so subtracting all of it would favour the rare classes.
        """
        X_target = (self.scale * X_target).astype(np.float32)
        X_train, dual_coef = self.X, self.dual_coef
        if len(nodes):
            X_labelled, Y = X_target[nodes], encode_centered_one_hot(codes, self.n_classes).astype(np.float32)
            cross_kernel = _compute_rbf_kernel(self.X, X_labelled)
            whitened = la.solve_triangular(self.factor, cross_kernel, lower=True, check_finite=False)
            schur_factor = _factorize(_compute_rbf_kernel(X_labelled, X_labelled) - whitened.T @ whitened, self.alpha)
            label_coef = la.cho_solve((schur_factor, True), Y - cross_kernel.T @ dual_coef, check_finite=False)
            update = la.solve_triangular(self.factor, whitened @ label_coef, lower=True, trans="T", check_finite=False)
            X_train, dual_coef = np.vstack([X_train, X_labelled]), np.vstack([dual_coef - update, label_coef])
        dual_coef = np.column_stack([dual_coef, np.pad(self.coverage_coef, (0, len(nodes)))])
        blocks = np.array_split(X_target, 1 + len(X_target) // SAMPLE_SIZE)
        parallel = min(len(X_target), len(X_train)) > 2 * SAMPLE_SIZE
        scores = np.vstack(map_in_threads(lambda X: _compute_rbf_kernel(X, X_train) @ dual_coef, blocks, parallel))
        scores, coverage = scores[:, :-1], np.clip(scores[:, -1:], 0, 1)
        if len(nodes):
            scores[nodes] = Y - label_coef / _compute_inverse_diagonal(schur_factor)
        return self.logit_scale * scores.astype(float) - coverage * log_prior


def compute_negative_squared_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Compute −‖x − y‖² for each row x of `X` and y of `Y`, in one matrix product."""
    left = np.column_stack([2 * X, -compute_squared_norms(X), np.ones(len(X), X.dtype)])
    return left @ np.column_stack([Y, np.ones(len(Y), Y.dtype), -compute_squared_norms(Y)]).T


def _exponentiate_in_place(exponents: np.ndarray) -> np.ndarray:
    """Clip `exponents` to [`MIN_EXPONENT`, 0] and overwrite them with their exponentials."""
    return np.exp(np.clip(exponents, MIN_EXPONENT, 0, out=exponents), out=exponents)


def _select_hyperparameters(X: np.ndarray, Y: np.ndarray) -> tuple[float, float]:
    """Return the locality and the penalty with the least leave-one-out squared error on `X` and `Y`.

    The locality interpolates the log-bandwidth from the spread of `X` (0) to the distance between neighbours (1), so
    it carries over to a denser sample.
    """
    exponents = compute_negative_squared_distances(X, X)
    neighbor_gamma = _compute_neighbor_gamma(exponents)

    def compute_loss(locality: float, alpha: float) -> float:
        factor = _factorize(_exponentiate_in_place(exponents * neighbor_gamma**locality), alpha)
        residuals = la.cho_solve((factor, True), Y, check_finite=False) / _compute_inverse_diagonal(factor)
        return float(np.vdot(residuals, residuals))

    localities = np.linspace(0, 1, min(1 + int(np.log(neighbor_gamma)), 4))
    locality = min(localities, key=lambda each: compute_loss(float(each), _ALPHAS[1])) if len(localities) > 1 else 0
    return float(locality), min(_ALPHAS, key=lambda alpha: compute_loss(float(locality), alpha))


def _compute_neighbor_gamma(exponents: np.ndarray) -> float:
    """Return the inverse of the median squared radius of a row's neighbourhood, clipped to [1, 1000]."""
    rank = min(N_LOCAL_NEIGHBORS - 1, len(exponents) - 1)
    return 1 / float(np.clip(np.median(np.partition(-exponents[VALIDATION_ROWS], rank, axis=1)[:, rank]), 1e-3, 1))


def _factorize(gram: np.ndarray, alpha: float) -> np.ndarray:
    """Overwrite `gram` with the lower Cholesky factor of `gram` + `alpha` · I."""
    gram[np.diag_indices(len(gram))] += alpha
    return la.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)


def _compute_inverse_diagonal(factor: np.ndarray) -> np.ndarray:
    """Compute the diagonal of (`factor` `factor`ᵀ)⁻¹, as a column."""
    return compute_squared_norms(la.lapack.strtri(factor, lower=True)[0].T)[:, None]


def _compute_rbf_kernel(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return _exponentiate_in_place(compute_negative_squared_distances(X, Y))
