"""How far layers agree, against what shuffling one layer's node names would give."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.convert.omics_layers import default_neighbors
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.names import name_rank
from multiplexwalk.numerics.neighbors.distances import unit_rows
from multiplexwalk.numerics.sparse import divide, relabel, with_data, without_diagonal
from multiplexwalk.numerics.spectra.clustering import N_EIGENVECTORS, graph_spectrum, strength_order
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.threads import limit_blas, limit_threads

COLUMNS = ["layer", "other", "samples", "shared_edges", "expected", "fold", "z", "broad_z"]
# A layer this many times denser than a default one is compared by its strongest edges.
_DENSE_FACTOR = 3
# Only the span of the eigenvectors matters here, and that settles early.
_ROUGH_TOLERANCE = 0.03
_BROADEST = 8
_BROAD_SAMPLES = (4 * N_EIGENVECTORS, 100_000)


class LayerSpectrum(NamedTuple):
    """A layer over all the nodes: its strongest `links`, and their leading eigenpairs.

    A node without links has NaN for its row of `vectors`.
    """

    is_present: np.ndarray
    links: sparse.csr_array
    values: np.ndarray
    vectors: np.ndarray


@working("Comparing the layers")
def layer_spectrum(layer: Layer, nodes: pd.Index) -> LayerSpectrum:
    n_neighbors = default_neighbors(len(layer))
    is_dense = layer.adjacency.nnz > len(layer) * min(_DENSE_FACTOR * n_neighbors, 0.8 * len(layer))
    links = without_diagonal((layer.prune(n_neighbors) if is_dense else layer).aligned(nodes))
    links = links.maximum(links.T) if layer.directed else links
    order = strength_order(links, name_rank(nodes))
    linked = order[np.diff(links.indptr)[order] > 0]
    positions = np.full(len(nodes), -1)
    positions[linked] = np.arange(len(linked))
    with limit_threads(None, n_rows=len(linked)):
        part = relabel(links, positions, len(linked))
        values, found = graph_spectrum(part, N_EIGENVECTORS, _ROUGH_TOLERANCE)
    vectors = np.full((len(nodes), max(len(values), 1)), np.nan, dtype=np.float32)
    vectors[linked, : len(values)] = found
    is_present = np.ones(len(nodes), bool) if len(layer) == len(nodes) else nodes.isin(layer.nodes)
    return LayerSpectrum(is_present, links, values, vectors)


def pair_table(spectra: Mapping[str, LayerSpectrum]) -> pd.DataFrame:
    """A row for each pair of layers, compared on the nodes that both have."""
    names, layers = list(spectra), list(spectra.values())
    pairs = np.triu_indices(len(layers), 1)
    presence = np.array([layer.is_present for layer in layers], dtype=np.float32).T.copy()
    n_common = (presence.T.astype(float) @ presence)[pairs]
    edges = [with_data(layer.links, np.ones(layer.links.nnz, bool)) for layer in layers]
    shared = shared_entries(edges) // 2
    # For each layer, a column for each other layer.
    ends = np.array([_edge_ends(links, presence) for links in edges]).transpose(1, 0, 2)
    expected, deviation = _chance_overlap((ends * ends.mT)[:, *pairs], n_common)
    fold, z = shared / np.where(deviation > 0, expected, np.nan), (shared - expected) / deviation
    first, second = ([names[i] for i in side] for side in pairs)
    columns = (first, second, n_common.astype(int), shared, expected, fold, z, _broad_z(layers))
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def shared_entries(layers: list[sparse.csr_array]) -> np.ndarray:
    """For each pair of layers, the number of entries that both matrices have."""
    n, counts = layers[0].shape[0], []
    for number, links in enumerate(layers[:-1], start=1):
        later = layers[number:]
        both = sparse.vstack([links] * len(later), "csr").multiply(sparse.vstack(later, "csr"))
        counts += list(np.diff(both.indptr[::n]))
    return np.array(counts, dtype=int)


def _edge_ends(links: sparse.csr_array, presence: np.ndarray) -> np.ndarray:
    """Ordered pairs of edge ends that are the same edge, meet at a node, or lie apart.

    They are counted among the nodes of each column of `presence`.
    """
    degrees = links @ presence * presence
    total, squares = degrees.sum(axis=0, dtype=float), np.square(degrees, dtype=float).sum(axis=0)
    return np.array([total, squares - total, total**2 - 4 * squares + 2 * total])


def _chance_overlap(ends: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The exact mean and deviation of the shared edges over all shuffles (Mantel 1967).

    `ends` holds the products of two layers' `_edge_ends`. A deviation of 0 is NaN.
    """
    same, meeting, apart = divide(ends, np.cumprod([n * (n - 1), n - 2, n - 3], axis=0) * (n > 3))
    variance = 2 * same + 4 * meeting + apart - same**2
    return same / 2, np.sqrt(np.where(variance > 1e-9 * np.maximum(same, 1), variance, np.nan)) / 2


def _broad_z(layers: list[LayerSpectrum]) -> np.ndarray:
    """For each pair, Pillai's trace of their eigenvectors, in deviations above chance.

    In a large cohort, layers that see the same overlapping groups share hardly any more edges than
    chance gives, but their broad shapes still agree.
    """
    is_linked = [~np.isnan(layer.vectors[:, 0]) for layer in layers]

    # Most pairs have the same nodes in common, so most bases serve many pairs.
    @lru_cache(maxsize=len(layers) + 1)
    def basis(layer: int, in_both: bytes) -> np.ndarray:
        rows = np.flatnonzero(np.frombuffer(in_both, bool))
        return _whitened(layers[layer].vectors[rows[:: 1 + len(rows) // _BROAD_SAMPLES[1]]])

    def score(first: int, second: int) -> float:
        in_both = is_linked[first] & is_linked[second]
        if in_both.sum() < _BROAD_SAMPLES[0]:
            return np.nan
        a, b = (basis(layer, in_both.tobytes()) for layer in (first, second))
        n, p, q = len(a) - 1, a.shape[1], b.shape[1]
        variance = 2 * p * q * (n - p) * (n - q) / (n**2 * (n - 1) * (n + 2))
        return (np.square(a.T @ b).sum() - p * q / n) / np.sqrt(variance) if variance else np.nan

    with limit_blas(1):
        return np.array([score(*pair) for pair in combinations(range(len(layers)), 2)])


def shape_overlaps(layers: list[LayerSpectrum]) -> np.ndarray:
    """Layers by layers: how many of their broadest directions two of them share, from 0 to 7."""
    rows = slice(None, None, 1 + len(layers[0].vectors) // _BROAD_SAMPLES[1])
    with limit_blas(1):
        bases = [_whitened(np.nan_to_num(layer.vectors[rows, 1:_BROADEST])) for layer in layers]
        owners = np.eye(len(layers)).repeat([basis.shape[1] for basis in bases], axis=1)
        together = np.hstack(bases)
        return owners @ np.square(together.T @ together) @ owners.T


def _whitened(vectors: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the centred directions; unit rows keep one outlier from ruling it."""
    points = unit_rows(vectors.astype(float))
    points -= points.mean(axis=0)
    sizes, axes = np.linalg.eigh(points.T @ points)
    is_real = sizes > 1e-4 * len(points)
    return points @ (axes[:, is_real] / np.sqrt(sizes[is_real]))
