"""Multinomial logistic regression with approximate leave-one-out logits, which scikit-learn does not provide."""

import numpy as np
import scipy.linalg as la
from scipy.optimize import minimize

from gda_core.methods.adapter.embedding import compute_squared_norms
from gda_core.methods.adapter.probability import compute_probabilities, encode_one_hot

PENALTY = 0.05  # on the squared coefficients, for features with a total variance of 1


class LogisticClassifier:
    """A fit to `X` and `y` with row `weights`, started from `initial_coef`. The last row of `coef` is the intercept.

    All classes share one approximate Hessian, which preconditions L-BFGS and gives each row's leverage.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, initial_coef: np.ndarray) -> None:
        self.X, self.weights = np.column_stack([X, np.ones(len(X))]).astype(np.float32), weights
        n_classes = initial_coef.shape[1]
        self.Y, rows = encode_one_hot(y, n_classes), np.arange(len(y))
        whitening = self._compute_whitening(np.full(len(y), 0.1 / n_classes))

        def compute_loss_and_gradient(step: np.ndarray) -> tuple[float, np.ndarray]:
            coef = initial_coef + whitening @ step.reshape(-1, n_classes)
            probabilities = compute_probabilities(self.X @ coef.astype(np.float32))
            gradient = self.X.T @ (weights[:, None] * (probabilities - self.Y)).astype(np.float32) + PENALTY * coef
            loss = PENALTY * np.vdot(coef, coef) / 2 - weights @ np.log(probabilities[rows, y])
            return loss, (whitening.T @ gradient).ravel()

        initial_step = np.zeros(initial_coef.size)
        step = minimize(compute_loss_and_gradient, initial_step, jac=True, method="L-BFGS-B", tol=1e-4).x
        self.coef = initial_coef + whitening @ step.reshape(-1, n_classes)

    def predict_logits(self, X: np.ndarray) -> np.ndarray:
        """Predict the logits at the rows of `X`."""
        return X @ self.coef[:-1] + self.coef[-1]

    def predict_leave_one_out(self, rows: slice) -> np.ndarray:
        """Approximate the logits of the training `rows`, each as if it were held out, by one Newton step."""
        logits = self.X @ self.coef.astype(np.float32)
        probabilities = compute_probabilities(logits)
        curvatures = np.maximum(1 - compute_squared_norms(probabilities), 0) / logits.shape[1]
        variances = self.weights[rows] * compute_squared_norms(self.X[rows] @ self._compute_whitening(curvatures))
        step_sizes = variances / np.maximum(1 - curvatures[rows] * variances, 1e-3)
        return logits[rows] - step_sizes[:, None] * (self.Y - probabilities)[rows]

    def _compute_whitening(self, curvatures: np.ndarray) -> np.ndarray:
        """Compute M such that M Mᵀ is the inverse of the Hessian, given the loss's `curvatures` at each row."""
        scaled = self.X * np.sqrt(self.weights * curvatures)[:, None]
        factor = la.cholesky(scaled.T @ scaled + PENALTY * np.eye(scaled.shape[1]), check_finite=False)
        return la.lapack.dtrtri(factor)[0]
