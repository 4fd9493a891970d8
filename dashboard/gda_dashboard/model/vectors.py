"""The basis vectors that the page displays: the method's own, extended by further eigenvectors, with stable signs."""

from weakref import WeakKeyDictionary

import numpy as np

from gda_core.graphs.basis import compute_fourier_basis
from gda_core.snapshot import DomainState
from gda_dashboard.model.run import Run

# The gallery shows u_2 to u_9, whatever the size of the method's basis.
MIN_VECTOR_COUNT = 9

_extra_vectors: WeakKeyDictionary[DomainState, np.ndarray] = WeakKeyDictionary()
_signs: WeakKeyDictionary[DomainState, np.ndarray] = WeakKeyDictionary()
_extended_signs: WeakKeyDictionary[DomainState, np.ndarray] = WeakKeyDictionary()


def count_display_vectors(run: Run) -> int:
    """Return how many vectors `compute_display_vectors` can return for both domains of `run`."""
    return max(run.n_vectors, min(MIN_VECTOR_COUNT, len(run.source.labels), len(run.target.labels)))


def compute_display_vectors(run: Run, iteration: int, domain_name: str, count: int) -> np.ndarray:
    """Return the first `count` vectors of a domain at `iteration`, as columns.

    They are the aligned basis, followed by the lowest eigenvectors outside it. No vector flips sign between consecutive
    iterations. In the last iteration of a complete run, the signs are those of the aligned basis.
    """
    states = [getattr(snapshot, domain_name) for snapshot in run.history]
    state = states[iteration]
    is_extended = count > state.basis.shape[1]
    vectors = _get_vectors(state, is_extended)[:, :count]
    signs = _compute_signs(states[: iteration + 1], is_extended)[:count].copy()
    if run.done:
        final_signs = _compute_signs(states, False)[: min(len(signs), state.basis.shape[1])]
        signs[: len(final_signs)] *= final_signs
    return vectors * signs


def _get_vectors(state: DomainState, is_extended: bool) -> np.ndarray:
    extra_count = min(MIN_VECTOR_COUNT, state.graph.n) - state.basis.shape[1]
    if not is_extended or extra_count <= 0:
        return state.aligned_basis
    if state not in _extra_vectors:
        candidates = compute_fourier_basis(state.graph, MIN_VECTOR_COUNT, skip_fragments=True, approximate=True).vectors
        # A method may skip eigenvectors, so the unused ones are identified by their projection onto its basis.
        overlaps = np.linalg.norm(state.basis.T @ candidates, axis=0).round(3)
        unused = np.sort(np.argsort(overlaps, kind="stable")[:extra_count])
        _extra_vectors[state] = candidates[:, unused].astype(np.float32)
    return np.hstack([state.aligned_basis, _extra_vectors[state]])


def _compute_signs(states: list[DomainState], is_extended: bool) -> np.ndarray:
    """Return the signs that give each vector of `states[-1]` a non-negative product with its signed predecessor."""
    cache = _extended_signs if is_extended else _signs
    start = next((index for index in reversed(range(len(states))) if states[index] in cache), 0)
    if start == len(states) - 1 and states[start] in cache:
        return cache[states[start]]
    previous = _get_vectors(states[start], is_extended)
    signs = cache.setdefault(states[start], np.ones(previous.shape[1]))
    for state in states[start + 1 :]:
        vectors = _get_vectors(state, is_extended)
        count = min(vectors.shape[1], previous.shape[1])
        products = np.einsum("ij,ij->j", vectors[:, :count], previous[:, :count]) * signs[:count]
        signs = cache[state] = np.append(np.where(products < 0, -1.0, 1.0), np.ones(vectors.shape[1] - count))
        previous = vectors
    return signs
