"""Subtypes from a fused network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, require_choice, require_count
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.names import name_order
from multiplexwalk.numerics.distances import unit_rows
from multiplexwalk.numerics.kmeans import kmeans, number_by_size
from multiplexwalk.numerics.spectral import graph_spectrum


@dataclass(frozen=True, repr=False, eq=False)
class Subtypes(Displayed):
    """Each sample's subtype, numbered from 1 by size.

    `eigengaps` scores each number of clusters; the automatic choice is its maximum. `embedding`
    holds the samples' spectral coordinates.
    """

    labels: pd.Series
    eigengaps: pd.Series
    embedding: pd.DataFrame
    method: str = "spectral"

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max())

    @property
    def sizes(self) -> pd.Series:
        return self.labels.value_counts().sort_index().rename("samples")

    def _headline(self) -> str:
        sizes = ", ".join(f"{size:,}" for size in self.sizes.iloc[:20])
        return f"{counted(self.n_clusters, 'subtype')} of {sizes} samples"

    def _overview(self) -> pd.DataFrame:
        return self.sizes.to_frame()


class Spectrum:
    """A layer's eigenvectors, computed once, for any number of clusters up to `max_clusters`."""

    def __init__(self, layer: Layer, max_clusters: int = 15) -> None:
        self._nodes = layer.nodes
        self._order = name_order(layer.nodes)
        adjacency = layer.aligned(layer.nodes[self._order])
        if layer.directed:
            adjacency = (adjacency + adjacency.T) / 2
        values, self._vectors = graph_spectrum(adjacency, min(max_clusters + 1, len(layer)))
        ks = np.arange(2, len(values))
        self.eigengaps = pd.Series(
            ks * -np.diff(values)[1:], pd.Index(ks, name="k"), name="eigengap"
        )

    def cluster(self, n_clusters: int | None = None) -> Subtypes:
        k = n_clusters or int(self.eigengaps.idxmax())
        points = unit_rows(self._vectors[:, :k])
        back = self._order.argsort()
        labels = pd.Series(kmeans(points, k)[back] + 1, self._nodes, name="subtype")
        return Subtypes(labels, self.eigengaps, pd.DataFrame(points[back], self._nodes))


def cluster(layer: Layer, n_clusters: int | None = None, *, method: str = "spectral") -> Subtypes:
    return Spectrum(layer, max(15, n_clusters or 0)).cluster(n_clusters)
