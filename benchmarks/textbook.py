"""SDA-DAGL on SciPy's general-purpose solvers, untuned: the baseline for the speed of `SDADAGL`."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import eigh, orthogonal_procrustes
from scipy.optimize import LinearConstraint, milp
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import label_binarize

from gda_core import SDADAGL


class TextbookGraph:
    """A k-NN graph's squared edge lengths and weights, stored as upper triangles."""

    def __init__(self, X: np.ndarray, n_neighbors: int) -> None:
        squared_distances = NearestNeighbors(n_neighbors=n_neighbors).fit(X).kneighbors_graph(mode="distance").power(2)
        self.lengths = (
            sp.coo_array(sp.triu(squared_distances.maximum(squared_distances.T))) / squared_distances.data.mean()
        )
        self.weights = np.exp(-self.lengths.data)

    def compute_basis(self, n_eigenvectors: int) -> np.ndarray:
        upper = sp.coo_array((self.weights, self.lengths.coords), self.lengths.shape)
        L, self.root_degrees = laplacian((upper + upper.T).tocsr(), normed=True, return_diag=True)
        if L.shape[0] > 1000:
            return eigsh(L.tocsr(), n_eigenvectors, which="SA")[1]
        return eigh(L.toarray(), subset_by_index=[0, n_eigenvectors - 1])[1]

    def update_weights(self, scores: np.ndarray, model: SDADAGL) -> None:
        rows, columns = self.lengths.coords
        scaled, identity = scores / self.root_degrees[:, None], sp.eye_array(len(scores), format="csc")
        agreement = np.einsum("ec,ec->e", scaled[rows], scaled[columns])
        degrees = LinearConstraint(identity[:, rows] + identity[:, columns], model.d_min, model.d_max)
        cost = model.mu_t * self.lengths.data - agreement / np.mean(np.abs(agreement))
        solution = milp(cost, constraints=degrees, bounds=(0, 1))
        if solution.success:
            keep_mask = solution.x >= model.w_min
            self.weights = solution.x[keep_mask]
            self.lengths = sp.coo_array(
                (self.lengths.data[keep_mask], (rows[keep_mask], columns[keep_mask])), self.lengths.shape
            )


def fit_textbook(model: SDADAGL, Xs: np.ndarray, ys: np.ndarray, Xt: np.ndarray, yt: np.ndarray) -> np.ndarray:
    """Predict the target's classes with `model`'s parameters. `ys` labels every source row with 0 to n_classes − 1."""
    known, classes = yt >= 0, np.arange(max(ys.max(), 2) + 1)
    Ys, Yt = (label_binarize(y, classes=classes, neg_label=-1)[:, : ys.max() + 1] for y in (ys, yt[known]))
    graphs = TextbookGraph(Xs, model.n_neighbors), TextbookGraph(Xt, model.n_neighbors)
    coupling = np.sqrt(model.mu) * np.eye(model.n_components)
    for iteration in range(model.max_iter + 1):
        Us, Ut = (graph.compute_basis(model.n_components) for graph in graphs)
        Ut = Ut @ orthogonal_procrustes(Yt.T @ Ut[known], Ys.T @ Us)[0]
        design = sp.block_array([[Us, None], [None, Ut[known]], [sp.coo_array(coupling), -coupling]]).toarray()
        alphas = np.linalg.lstsq(design, np.vstack([Ys, Yt, np.zeros((len(coupling), Ys.shape[1]))]))[0]
        scores = [basis @ alpha for basis, alpha in zip((Us, Ut), np.split(alphas, 2), strict=True)]
        if iteration < model.max_iter:
            for graph, domain_scores in zip(graphs, scores, strict=True):
                graph.update_weights(domain_scores, model)
    return scores[1].argmax(axis=1)
