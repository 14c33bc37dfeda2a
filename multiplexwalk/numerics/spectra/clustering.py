"""Spectral coordinates and spectral clustering of an undirected graph."""

import heapq

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.neighbors.distances import unit_rows
from multiplexwalk.numerics.partitions import number_by_size
from multiplexwalk.numerics.scaling import ramp
from multiplexwalk.numerics.sparse import (
    by_row,
    divide,
    scale_columns,
    to_dense,
)
from multiplexwalk.numerics.spectra.eigen import leading_eigenpairs, resolution
from multiplexwalk.numerics.spectra.kmeans import kmeans

# Every clustering sees at least this many eigenvectors, the later ones ever more faintly.
N_EIGENVECTORS = 16
MAX_CLUSTERS = 15
# A cut is clean if a walker crosses it this many times less often than the next best. Slices of a
# gradient reach 4 at most. A clean cut's score is multiplied by the bonus.
_CLEAN_CUT, _CLEAN_BONUS = (3, 5), 30
# Less leakage than this is not told from none.
_LEAST_LEAK = 1e-4
_SMALLEST_MEAN_CLUSTER = 5
_SETTLING_STEPS = 3
# From these numbers of nodes, the eigenvalues of noise lie too close to be worth telling apart.
_CROWDED_SPECTRUM, _CROWDED_SLACK = (10_000, 50_000), 5


def graph_spectrum(
    adjacency: sparse.csr_array, count: int, tolerance: float = 1e-3, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenpairs of a graph without loops, normalised by its degrees."""
    n = adjacency.shape[0]
    scale = divide(1.0, np.sqrt(adjacency.sum(axis=1)))
    matrix = scale_columns(adjacency, scale)
    matrix.data *= by_row(matrix, scale)
    if matrix.nnz > n * n / 10:
        matrix = to_dense(matrix)
    tolerance *= _CROWDED_SLACK ** float(ramp(n, *_CROWDED_SPECTRUM))
    values, vectors = leading_eigenpairs(matrix, min(count, n), tolerance, n_jobs)
    return values, vectors * (scale > 0)[:, None]


def strength_order(links: sparse.csr_array, tie_rank: np.ndarray) -> np.ndarray:
    """The nodes by the weight within two steps: an order in which names play next to no part."""
    sums = links.sum(axis=1)
    sums = links @ (sums / (sums.max(initial=0) or 1))
    return np.lexsort((tie_rank, (sums / (sums.max(initial=0) or 1)).round(10)))


def diffusion_directions(values: np.ndarray, vectors: np.ndarray, time: float) -> np.ndarray:
    """Unit rows of the eigenvectors, each faded as by a walk of that many steps."""
    return unit_rows(vectors * np.exp(-time * np.maximum(1 - values, 0)).astype(vectors.dtype))


class SpectralClusters:
    """One decomposition of a graph without loops, for up to `max_clusters` clusters."""

    def __init__(
        self, adjacency: sparse.csr_array, max_clusters: int, n_jobs: int | None = None
    ) -> None:
        count = max(N_EIGENVECTORS, max_clusters + 1)
        self._adjacency = adjacency
        self._values, self._vectors = graph_spectrum(adjacency, count, n_jobs=n_jobs)
        self._components = None
        if len(self._values) > 1 and self._values[1] > 0.999:
            from scipy.sparse.csgraph import connected_components

            self._components = number_by_size(
                connected_components(adjacency, connection="strong")[1]
            )
        largest = min(max_clusters, max(2, adjacency.shape[0] // _SMALLEST_MEAN_CLUSTER))
        self.candidates = np.arange(2, min(largest + 1, len(self._values)))

    @property
    def n_components(self) -> int:
        """The connected components of more than one node."""
        return 1 if self._components is None else int((np.bincount(self._components) > 1).sum())

    def scores(self) -> np.ndarray:
        """For each candidate k, the eigengap times the modularity that k clusters can reach.

        Gaps shrink as k grows, which its root makes up for. Groups that spread in few directions
        have small gaps however far apart they lie, so a clean cut counts for more.
        """
        last, following = self._values[self.candidates - 1], self._values[self.candidates]
        modularity = np.maximum(self._values.cumsum()[self.candidates - 1] - 1, 0) / self.candidates
        cleanness = (1 - following) / (np.maximum(1 - last, 0) + _LEAST_LEAK)
        bonus = _CLEAN_BONUS ** ramp(cleanness, *_CLEAN_CUT)
        return modularity * (last - following) * np.sqrt(self.candidates) * bonus

    def best_count(self) -> int:
        """The best-scoring number, or that of the components if they outnumber the candidates."""
        if not len(self.candidates) or self.n_components > self.candidates[-1]:
            return self.n_components
        return int(self.candidates[self.scores().round(12).argmax()])

    def embedding(self, n_clusters: int) -> np.ndarray:
        """The directions after a diffusion that fades the first surplus eigenvector by e^-2."""
        count = max(N_EIGENVECTORS, n_clusters + 1)
        values = self._values[:count]
        surplus_rate = max(1 - values[min(n_clusters, len(values) - 1)], resolution(self._vectors))
        return diffusion_directions(values, self._vectors[:, :count], 2 / surplus_rate)

    def labels(self, n_clusters: int) -> np.ndarray:
        """Labels 0..k-1, each in use, numbered by size."""
        if self._components is not None and self.n_components >= n_clusters:
            return number_by_size(
                _pack(np.bincount(self._components), n_clusters)[self._components]
            )
        return _settle(self._adjacency, kmeans(self.embedding(n_clusters), n_clusters))


def _settle(links: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Move each node to the cluster that holds most of its links, for that cluster's size."""
    k = labels.max() + 1
    for _ in range(_SETTLING_STEPS):
        by_cluster = (links.data, labels.astype(links.indices.dtype)[links.indices], links.indptr)
        ties = sparse.csr_array(by_cluster, shape=(len(labels), k)).toarray()
        pull = ties * divide(1.0, np.sqrt(ties.sum(axis=0)))
        moved = np.where(pull.any(axis=1), pull.argmax(axis=1), labels)
        if np.array_equal(moved, labels) or not np.bincount(moved, minlength=k).all():
            break
        labels = moved
    return number_by_size(labels)


def _pack(sizes: np.ndarray, n_clusters: int) -> np.ndarray:
    """Give each component, largest first, to the cluster that is smallest so far."""
    clusters = [(0, number) for number in range(n_clusters)]
    owners = np.empty(len(sizes), dtype=int)
    for component, size in enumerate(sizes):
        total, owners[component] = clusters[0]
        heapq.heapreplace(clusters, (total + size, clusters[0][1]))
    return owners
