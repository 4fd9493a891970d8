"""Alignment of the target's Fourier basis with the source's, using only the graphs and the known labels.

The sign of an eigenvector is arbitrary, and eigenvectors with close eigenvalues can swap, so the coefficients of two
graphs are comparable only after alignment.
"""

import numpy as np

from gda_core._utils.jit import jit

_MAX_TRIPLE_PRODUCT_VECTORS = 32  # the signs of later vectors are estimated from the labels alone
_BEAM_WIDTH = 64
_BLOCK_ROWS = 4096
_MISMATCH_FLOOR = 0.1  # differences in mismatch below this are not informative


def solve_procrustes_rotation(coefficients: np.ndarray, labelled_rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Find the orthogonal Q that maximises the correlation of `labelled_rows` · Q · `coefficients` with `labels`.

    On the subspace that the labels do not constrain, Q is as close to the identity as possible.
    """
    left, singular_values, right = np.linalg.svd(labelled_rows.T @ labels @ coefficients.T)
    rank = int(np.sum(singular_values > 1e-7 * singular_values[0]))
    rotation = left[:, :rank] @ right[:rank]
    if rank < len(singular_values):
        inner_left, _, inner_right = np.linalg.svd(left[:, rank:].T @ right[rank:].T)
        rotation += left[:, rank:] @ inner_left @ inner_right @ right[rank:]
    return rotation


def match_signs(
    source: np.ndarray, target: np.ndarray, coefficients: np.ndarray, labelled_rows: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return the sign of each vector of the `target` basis that best aligns it with the `source` basis.

    The triple products Σ u_i u_j u_k of similar graphs agree only if the signs do. They are invariant under a graph's
    symmetries and uninformative for dissimilar graphs, so `labels` selects among the best candidates.
    """
    label_signs = np.where(np.sum(labelled_rows.T @ labels * coefficients, axis=1) < 0, -1.0, 1.0)
    matched, mismatch = find_sign_candidates(source, target, extra=label_signs)
    candidates = np.hstack([matched, np.tile(label_signs[matched.shape[1] :], (len(matched), 1))])
    # ‖labelled_rows · diag(s) · coefficients − labels‖², expanded so that its cost doesn't grow with the labels.
    scaled_coefficients = coefficients * np.sqrt(len(target) / len(source))
    quadratic, linear = (
        (labelled_rows.T @ labelled_rows) * (scaled_coefficients @ scaled_coefficients.T),
        np.sum(labelled_rows.T @ labels * scaled_coefficients, 1),
    )
    squared_residuals = (
        np.sum(candidates @ quadratic * candidates, axis=1) - 2 * candidates @ linear + np.sum(labels**2)
    )
    # Model both residuals as Gaussian, each with its maximum-likelihood variance.
    negative_log_likelihood = matched.shape[1] * np.log(mismatch + _MISMATCH_FLOOR) + len(labels) * np.log(
        np.maximum(squared_residuals, 1e-9)
    )
    return candidates[negative_log_likelihood.argmin()]


def find_sign_candidates(
    source: np.ndarray, target: np.ndarray, extra: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Find by beam search the signs that best match the triple products of `target` to those of `source`.

    Return one row of signs per candidate, for the leading basis vectors, and each row's mismatch: 0 for equal
    products, and about 1 for unrelated ones. `extra` is an additional candidate to include.
    """
    source_products, target_products = (
        _compute_triple_products(basis[:, :_MAX_TRIPLE_PRODUCT_VECTORS]) for basis in (source, target)
    )
    joint = source_products * target_products
    beam, score = _run_beam_search(joint)
    if extra is not None:
        signs = extra[: len(joint)]
        beam, score = np.vstack([beam, signs]), np.append(score, joint @ signs @ signs @ signs)
    return beam, np.maximum(1 - 2 * score / (np.sum(source_products**2) + np.sum(target_products**2) or 1), 0)


@jit
def _run_beam_search(joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sign vectors s with the largest Σ `joint`[i, j, k] s_i s_j s_k that are found, and those sums."""
    size = len(joint)
    beam, scores = np.zeros((1, size)), np.zeros(1)
    for k in range(size):
        width = len(scores)
        candidates = np.empty(2 * width)  # s_k = 1 for each row of the beam, then s_k = -1
        for row in range(width):
            gain, base = joint[k, k, k], scores[row]
            for i in range(k):
                base += 3 * beam[row, i] * joint[k, k, i]
                for j in range(k):
                    gain += 3 * beam[row, i] * beam[row, j] * joint[k, i, j]
            candidates[row], candidates[width + row] = base + gain, base - gain
        next_beam, scores = np.zeros((min(2 * width, _BEAM_WIDTH), size)), np.zeros(min(2 * width, _BEAM_WIDTH))
        for candidate in range(2 * width):
            rank = 0
            for other in range(2 * width):
                is_tie = (candidates[other] == candidates[candidate]) & (other < candidate)
                rank += (candidates[other] > candidates[candidate]) | is_tie
            if rank < _BEAM_WIDTH:
                for i in range(k):
                    next_beam[rank, i] = beam[candidate % width, i]
                next_beam[rank, k], scores[rank] = 1 if candidate < width else -1, candidates[candidate]
        beam = next_beam
    return beam, scores


def _compute_triple_products(basis: np.ndarray) -> np.ndarray:
    """Compute Σ u_i u_j u_k over the rows of `basis`, normalised to be independent of the row count."""
    n_nodes, size = basis.shape
    products = np.zeros((size, size * size))
    for start in range(0, n_nodes, _BLOCK_ROWS):
        rows = basis[start : start + _BLOCK_ROWS]
        products += rows.T @ (rows[:, :, None] * rows[:, None, :]).reshape(len(rows), -1)
    return products.reshape(size, size, size) * np.sqrt(n_nodes)
