"""How far to trust each layer, judged by the edges alone."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from multiplexwalk.graphs.multiplex import Multiplex, aligned_layers
from multiplexwalk.numerics.fingerprints import fingerprints
from multiplexwalk.numerics.sparse import (
    divide,
    entry_rows,
    keep_entries,
    scale_columns,
    scale_rows,
    symmetrize,
    with_data,
    without_diagonal,
)

# The weight of a layer that agrees with another beyond chance, and of one that only has triangles.
_AGREEING = 0.1
_CLUSTERED = 0.02
# What is left of that weight for a layer without hubs.
_HUBLESS = 0.01
# Replicates of one noisy assay agree fairly well, so the full weight must come late.
_STEEPNESS = 6
# Triangles are counted at the nodes that come first by fingerprint, up to this much work.
_TRIANGLE_WORK = 1_000_000


def undirected_layers(multiplex: Multiplex) -> list[sparse.csr_array]:
    """Each layer over all the nodes, without loops or direction, and with a mean weight of 1."""
    layers = []
    for layer, adjacency in zip(multiplex.values(), aligned_layers(multiplex), strict=True):
        edges = without_diagonal(adjacency)
        edges = symmetrize(edges) if layer.directed else edges
        scaled = edges.data / edges.data.max(initial=0)  # so that the sum cannot overflow
        layers.append(with_data(edges, scaled * len(scaled) / (scaled.sum() or 1)))
    return layers


def trust(layers: Sequence[sparse.csr_array]) -> np.ndarray:
    """Each layer's weight, up to 1 for the best.

    The bar for the full weight is absolute. Were it relative, a few alike layers of little worth
    would outvote the one good layer beside them.
    """
    roots = [np.sqrt(edges.sum(axis=1)) for edges in layers]
    steps = [_normalized(edges, root) for edges, root in zip(layers, roots, strict=True)]
    # The product of each layer's steps with a random layer that has another's strengths.
    columns = np.column_stack(roots)
    chance = np.array([np.einsum("ij,ij->j", columns, own @ columns) for own in steps])
    chance = divide(chance, np.square(columns).sum(axis=0))
    chance = np.maximum(chance, chance.T) * (1 - np.eye(len(layers)))
    folds = divide(_inner_products(steps), chance)
    is_linked = (columns > 0).astype(float)
    both = is_linked.T @ is_linked
    bars = np.sqrt(np.add.outer(both.diagonal(), both.diagonal()) - both)
    confirmed = np.minimum(1, divide(folds, bars)) ** _STEEPNESS
    weights = np.maximum(confirmed.max(axis=1), _AGREEING * _beyond_chance(folds.max(axis=1)))
    doubtful = np.flatnonzero(weights < _CLUSTERED)
    looks = np.array([_structure(layers[i]) for i in doubtful.tolist()])
    weights[doubtful] = weights[doubtful].clip(min=_CLUSTERED * looks / looks.max(initial=_HUBLESS))
    # A handful of nodes is no evidence against a layer.
    weights += 1 / max(layers[0].shape[0], 1)
    return weights / weights.max()


def _normalized(edges: sparse.csr_array, roots: np.ndarray) -> sparse.csr_array:
    """An edge between hubs is a rare step for the walker, and counts little."""
    inverse = divide(1.0, roots)
    return scale_columns(scale_rows(edges, inverse), inverse)


def _inner_products(layers: list[sparse.csr_array]) -> np.ndarray:
    """Of each pair of symmetric layers. An edge costs time only for the pairs that both have it."""
    n, n_layers = layers[0].shape[0], len(layers)
    halves = [keep_entries(own, own.indices < entry_rows(own)) for own in layers]
    by_node = np.arange(n * n_layers).reshape(n_layers, n).T.ravel()
    # Column by column, the entries of one edge in all its layers now follow one another.
    entries = sparse.vstack(halves, format="csr")[by_node].tocsc()
    ends, owners = np.divmod(entries.indices, n_layers)
    is_first = np.diff(ends, prepend=-1, append=-1) != 0
    is_first[entries.indptr] = True
    firsts = np.flatnonzero(is_first)
    edges = sparse.csr_array((entries.data, owners, firsts), shape=(len(firsts) - 1, n_layers))
    return 2 * (edges.T @ edges).toarray()


def _beyond_chance(fold: np.ndarray | float) -> np.ndarray:
    """From 0 at chance to nearly 1. The square keeps the noise of sparse layers near 0."""
    return np.square(1 - 1 / np.maximum(fold, 1))


def _structure(edges: sparse.csr_array) -> float:
    """Real networks have triangles and hubs. Nearest neighbours in noise have only triangles."""
    degrees = np.diff(edges.indptr).astype(float)
    unevenness = np.count_nonzero(degrees) * (degrees @ degrees) / (edges.nnz**2 or 1)
    return float(_beyond_chance(_triangle_fold(edges)) * (_beyond_chance(unevenness) + _HUBLESS))


def _triangle_fold(edges: sparse.csr_array) -> float:
    """How often two neighbours of a node are linked, over what their degrees would give."""
    pattern, degrees = with_data(edges, np.ones(edges.nnz)), np.diff(edges.indptr).astype(float)
    work, keys = pattern @ degrees, fingerprints(edges)
    order = np.argsort(keys)
    sample = order[: 1 + np.searchsorted(work[order].cumsum(), _TRIANGLE_WORK)]
    rows = pattern[sample]
    chance = (np.square(work[sample]) - rows @ np.square(degrees)).sum() / (edges.nnz or 1)
    return float((rows @ pattern).multiply(rows).sum() / chance) if chance else 1.0
