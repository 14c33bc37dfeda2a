"""Subtypes from a fused network."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import (
    counted,
    preview,
    require_choice,
    require_count,
    require_type,
    require_unique,
)
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.network import node_noun, require_layer
from multiplexwalk.names import name_rank, require_known
from multiplexwalk.numerics.partitions import number_by_size
from multiplexwalk.numerics.sparse import relabel, with_data, without_diagonal
from multiplexwalk.numerics.spectra.clustering import MAX_CLUSTERS, SpectralClusters, strength_order
from multiplexwalk.numerics.structure.modularity import Modularity, best_partition
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.threads import limit_blas, limit_threads

_RESOLUTION_STEPS = 30
# The splits go this far past the number of subtypes.
_FURTHER_SPLITS = 2
# A network is not divided if one cluster has this share of it, and the rest are loose fragments.
_NEARLY_ALL = 0.9


@dataclass(frozen=True, repr=False, eq=False)
class Subtypes(Displayed):
    """The subtypes that `cluster` found. It can be passed wherever labels are asked for.

    Attributes
    ----------
    labels
        Each sample's subtype, numbered from 1, the largest first, unless they were named.
    eigengaps
        A score for each number of clusters: its eigengap, weighed by how well that many clusters
        can keep to themselves. Spectral clustering chooses the maximum.
    embedding
        The samples' spectral coordinates, a row for each.
    method
        "spectral" or "leiden", or "given" in a study of the user's own labels.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> network = mw.Layer.from_edges([("a", "b"), ("b", "c"), ("c", "a"), ("x", "y")])
    >>> subtypes = mw.cluster(network)
    >>> subtypes.n_clusters, subtypes.sizes.to_dict()
    (2, {1: 3, 2: 2})
    """

    labels: pd.Series
    eigengaps: pd.Series
    embedding: pd.DataFrame
    method: str = "spectral"
    _labels_at: Callable[[int], pd.Series] | None = field(default=None, kw_only=True)
    _noun: str = field(default="sample", kw_only=True)

    @property
    def runners_up(self) -> list[int]:
        """The two other numbers of clusters with the best `eigengaps`, the better first."""
        return self.eigengaps.drop(self.n_clusters, errors="ignore").nlargest(2).index.tolist()

    @cached_property
    def splits(self) -> pd.DataFrame:
        """Samples by number of clusters: how the groups split as it grows. Empty for Leiden."""
        last = max([self.n_clusters + _FURTHER_SPLITS, *self.runners_up])
        numbers = self.eigengaps.index[self.eigengaps.index <= last].union([self.n_clusters])
        found = {k: self._labels_at(k) for k in numbers if k > 1} if self._labels_at else {}
        return pd.DataFrame(found, self.labels.index).rename_axis(columns="k")

    @property
    def n_clusters(self) -> int:
        """The number of subtypes."""
        return int(self.labels.nunique())

    @property
    def sizes(self) -> pd.Series:
        """The number of samples in each subtype."""
        return self.labels.value_counts().sort_index().rename(f"{self._noun}s")

    def rename(self, names: Mapping[Hashable, Hashable]) -> "Subtypes":
        """Give subtypes names, which results and figures then use, in sorted order.

        Parameters
        ----------
        names
            A name for each of some subtypes. The others keep their numbers, as text.

        Returns
        -------
        Subtypes
            The same groups under those names.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> network = mw.Layer.from_edges([("a", "b"), ("b", "c"), ("c", "a"), ("x", "y")])
        >>> mw.cluster(network).rename({1: "luminal", 2: "basal"}).sizes.to_dict()
        {'basal': 2, 'luminal': 3}
        """
        require_type(names, Mapping, "a mapping of subtypes to names, such as {1: 'basal'}")
        given, present = {str(k): str(v) for k, v in names.items()}, self.sizes.index.astype(str)
        require_known("names", given, present.tolist(), "subtypes")
        require_unique(present.map(lambda old: given.get(old, old)), "the subtypes' names")
        return replace(self, labels=self.labels.astype(str).replace(given))

    def _headline(self) -> str:
        groups = counted(self.n_clusters, "subtype" if self._noun == "sample" else "cluster")
        return f"{groups} of {preview(self.sizes, 15)} {self._noun}s"

    def _overview(self) -> pd.DataFrame:
        return self.sizes.to_frame()


class Spectrum:
    """A layer's eigenvectors, computed once, for any number of clusters up to `max_clusters`."""

    @working("Clustering")
    def __init__(
        self, layer: Layer, max_clusters: int = MAX_CLUSTERS, n_jobs: int | None = None
    ) -> None:
        require_layer(layer)
        links = without_diagonal(layer.adjacency)
        order = strength_order(links, name_rank(layer.nodes))
        self._nodes, self._restore = layer.nodes, order.argsort()
        with limit_threads(n_jobs):
            adjacency = relabel(links, self._restore, len(layer))
        del links
        self._adjacency = (adjacency + adjacency.T) / 2 if layer.directed else adjacency
        self._noun = node_noun(layer)
        _check_links(self._adjacency, layer.nodes[order], self._noun)
        with limit_threads(n_jobs, n_rows=len(layer)):
            self._clusters = SpectralClusters(self._adjacency, max_clusters, n_jobs)
        candidates = pd.Index(self._clusters.candidates, name="k")
        self.eigengaps = pd.Series(self._clusters.scores(), candidates, name="eigengap")

    @working("Clustering")
    def cluster(self, n_clusters: int | None = None, method: str = "spectral") -> Subtypes:
        if n_clusters is not None and n_clusters > len(self._nodes):
            found = counted(len(self._nodes), self._noun)
            raise InputError(f"{n_clusters} clusters cannot be made of {found}.")
        if method == "leiden":
            codes = _leiden(self._adjacency, n_clusters)
        else:
            with limit_blas(1):  # k-means multiplies only thin matrices
                codes = self._clusters.labels(n_clusters or self._clusters.best_count())
        labels = pd.Series(codes[self._restore] + 1, self._nodes.view(), name="subtype")
        points = self._clusters.embedding(codes.max() + 1)[self._restore]
        embedding = pd.DataFrame(points, self._nodes.view())
        labels_at = self._labels if method == "spectral" else None
        return Subtypes(
            labels, self.eigengaps, embedding, method, _labels_at=labels_at, _noun=self._noun
        )

    def _labels(self, n_clusters: int) -> pd.Series:
        return self.cluster(n_clusters).labels


def cluster(
    layer: Layer,
    n_clusters: int | None = None,
    *,
    method: str = "spectral",
    max_clusters: int | None = None,
    n_jobs: int | None = None,
) -> Subtypes:
    """Split a network of samples into subtypes.

    Connected components are never split unless more clusters are asked for. Any network gives
    groups, so test them with `stability`. For networks of genes, use `communities`.

    Parameters
    ----------
    layer
        The network, usually from `fuse`. Its diagonal is ignored.
    n_clusters
        The number of subtypes, none of which will be empty. None chooses it: by the score in
        `Subtypes.eigengaps`, or under "leiden" by modularity.
    method
        "spectral", or "leiden", which maximises modularity as `communities` does.
    max_clusters
        The largest number that is considered; None is 15. Only for "spectral".
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Subtypes
        Each sample's subtype in `labels`, numbered from 1 by size.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> network = mw.Layer.from_edges([("a", "b"), ("b", "c"), ("c", "a"), ("x", "y")])
    >>> mw.cluster(network).labels.to_dict()
    {'a': 1, 'b': 1, 'c': 1, 'x': 2, 'y': 2}
    """
    require_choice("method", method, ("spectral", "leiden"))
    if n_clusters is not None:
        require_count("n_clusters", n_clusters)
    if max_clusters is not None:
        require_count("max_clusters", max_clusters, minimum=2)
        if method == "leiden":
            raise InputError(
                "max_clusters bounds only the spectral method. Give Leiden n_clusters."
            )
    spectrum = Spectrum(layer, max(max_clusters or MAX_CLUSTERS, n_clusters or 0), n_jobs)
    found = spectrum.cluster(n_clusters, method)
    if (
        method == "spectral"
        and found.n_clusters > 2
        and found.sizes.max() > _NEARLY_ALL * len(layer)
    ):
        warn(
            f"one cluster has {found.sizes.max():,} of the {len(layer):,} {found._noun}s, and the "
            "others are fragments. The spectral method does not divide a network with hubs and "
            "loose parts, as those of genes are. Use mw.communities."
        )
    return found


def _check_links(adjacency: sparse.csr_array, nodes: pd.Index, noun: str) -> None:
    is_isolated = np.diff(adjacency.indptr) == 0
    if is_isolated.all():
        raise InputError(
            f"the network links no two {noun}s, so it has no clusters. A restart of 1 does that, "
            "as does the printed kernel on a wide table."
        )
    if is_isolated.any():
        warn(
            f"{counted(is_isolated.sum(), noun)} without any edge got a cluster by rule, not "
            f"by evidence: {preview(nodes[is_isolated])}."
        )


def _leiden(adjacency: sparse.csr_array, n_clusters: int | None) -> np.ndarray:
    """Maximise modularity, at a resolution found by bisection if the number is given."""
    links, low, high = with_data(adjacency, adjacency.data / adjacency.data.max()), -12.0, 12.0
    for _ in range(_RESOLUTION_STEPS):
        middle = (low + high) / 2
        labels = best_partition(Modularity.of_layers([links], [False], 2**middle))
        if n_clusters in (None, labels.max() + 1):
            return number_by_size(labels)
        low, high = (middle, high) if labels.max() + 1 < n_clusters else (low, middle)
    raise InputError(
        f"no resolution gives Leiden exactly {n_clusters} clusters here. "
        "Let it choose the number, or use the spectral method."
    )
