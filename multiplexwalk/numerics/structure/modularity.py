"""Modularity with a null model for each layer, and its maximisation by the Leiden algorithm.

igraph's Leiden has one null model for the whole graph, which would expect edges between layers.
"""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import divide, indicators
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.threads import run_threads

# A pass that raises the modularity by less than this is the last.
_LEAST_GAIN = 1e-3
# A small graph is started afresh up to this often, while the starts together have so many entries.
_MAX_STARTS, _START_ENTRIES = 8, 800_000


class Modularity(NamedTuple):
    """Symmetric `links`, of which the null model expects `factors[i] @ factors[j, partners]`."""

    links: sparse.csr_array
    factors: np.ndarray
    partners: np.ndarray

    @classmethod
    def of_layers(
        cls, layers: Sequence[sparse.csr_array], directed: Sequence[bool], resolution: float
    ) -> "Modularity":
        """The sum of the modularities of layers over the same nodes, weighed by their edges."""
        links = sum(layers[1:], layers[0])
        links = sparse.csr_array((links + links.T) / 2) if any(directed) else links
        return cls(links, *null_factors(layers, directed, resolution)[:2])

    def of(self, labels: np.ndarray) -> float:
        rows = np.repeat(labels, np.diff(self.links.indptr))
        inside = self.links.data.sum(where=rows == labels[self.links.indices])
        totals = indicators(labels, labels.max() + 1) @ self.factors
        return float((inside - (totals * totals[:, self.partners]).sum()) / self.links.data.sum())

    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.links.indptr, self.links.indices, self.links.data, self.factors, self.partners

    def merged(self, groups: np.ndarray) -> "Modularity":
        """With a node for each group."""
        n, links = groups.max() + 1, self.links
        members = indicators(groups, n)
        members.indices, members.indptr = (
            part.astype(links.indptr.dtype) for part in (members.indices, members.indptr)
        )
        columns = groups.astype(links.indptr.dtype)[links.indices]
        by_column = sparse.csr_array((links.data, columns, links.indptr), shape=(len(groups), n))
        return Modularity(members @ by_column, members @ self.factors, self.partners)


def null_factors(
    layers: Sequence[sparse.csr_array], directed: Sequence[bool], resolution: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `factors` and `partners` of a `Modularity`, and the layer of each column.

    A directed layer has Leicht and Newman's null model, which takes two columns.
    """
    columns: list[np.ndarray] = []
    partners: list[int] = []
    owners: list[int] = []
    for number, (layer, has_direction) in enumerate(zip(layers, directed, strict=True)):
        sums = [layer.sum(axis=axis) for axis in ((1, 0) if has_direction else (1,))]
        scale = divide(resolution / len(sums), sums[0].sum(keepdims=True)) ** 0.5
        partners += range(len(columns), len(columns) + len(sums))[::-1]
        columns += [scale * own for own in sums]
        owners += [number] * len(sums)
    return np.column_stack(columns), np.array(partners), np.array(owners)


def best_partition(
    modularity: Modularity,
    seed: int = 0,
    guess: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Each node's community (Traag et al. 2019), starting from any `guess` and from scratch."""
    n_starts = np.clip(_START_ENTRIES // max(modularity.links.nnz, 1), 1, _MAX_STARTS)
    starts = [] if guess is None else [guess]
    starts += [np.arange(len(modularity.factors))] * int(n_starts)

    def search(number: int) -> tuple[float, np.ndarray]:
        first, rng = starts[number], np.random.default_rng([seed, number])
        labels, quality = first, modularity.of(first)
        for _ in with_progress(count(), "Leiden passes"):
            labels = _leiden_pass(modularity, labels, rng)
            before, quality = quality, modularity.of(labels)
            if not quality - before >= _LEAST_GAIN:
                break
        return round(quality, 10), labels

    results = run_threads(search, range(len(starts)), n_jobs=n_jobs)
    return max(with_progress(results, "Communities", len(starts)), key=lambda own: own[0])[1]


def _leiden_pass(level: Modularity, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move nodes, split the communities into connected parts, and go on with those as nodes."""
    from multiplexwalk.numerics.structure.moves import connected_parts, move_nodes

    places = np.arange(len(labels))
    while True:
        n = len(labels)
        labels = _renumbered(move_nodes(*level.arrays(), labels, rng.permutation(n)))
        if labels.max() + 1 == n:
            return labels[places]
        parts = _renumbered(connected_parts(*level.arrays(), labels, rng.permutation(n)))
        parts = labels if parts.max() + 1 == n else parts
        level, places = level.merged(parts), parts[places]
        merged_labels = np.empty(parts.max() + 1, dtype=labels.dtype)
        merged_labels[parts] = labels
        labels = merged_labels


def _renumbered(labels: np.ndarray) -> np.ndarray:
    return (np.bincount(labels) > 0).cumsum()[labels] - 1
