"""From a table of features to a layer that links similar samples."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import sparse

from multiplexwalk.checks import is_weight, quoted, require_choice, require_count
from multiplexwalk.convert.parts import LayerParts
from multiplexwalk.errors import InputError
from multiplexwalk.names import name_order
from multiplexwalk.numerics.neighbors import distances, kernels
from multiplexwalk.numerics.neighbors.search import SEARCHES, Neighbors, nearest_neighbors
from multiplexwalk.numerics.sparse import Matrix, as_dense, from_dense, stored
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.omics.preprocessing import Preprocessed
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.threads import limit_threads

# The distances, the bandwidths, the kernel and the index of a full graph.
_FULL_GRAPH_BYTES_PER_PAIR = 44
BINARY_METRICS = ("jaccard", "hamming")
_KERNEL_WIDTH = {"bandwidth": 0.5, "scale_neighbors": 20}


@dataclass(frozen=True, kw_only=True)
class GraphRecipe:
    """The options of `Layer.from_features`, checked."""

    n_neighbors: int | None = 15
    metric: str = "euclidean"
    kernel: str = "scale_free"
    mutual: bool = False
    bandwidth: float | None = None
    scale_neighbors: int | None = None
    search: str = "auto"

    def __post_init__(self) -> None:
        for name in ("n_neighbors", "scale_neighbors"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))
        require_choice("metric", self.metric, distances.METRICS)
        require_choice("kernel", self.kernel, kernels.KERNELS)
        require_choice("search", self.search, SEARCHES)
        if self.kernel in kernels.BY_RANK and self.n_neighbors is None:
            raise InputError(f"the kernel {self.kernel!r} needs a number for n_neighbors.")
        has_width = (self.bandwidth, self.scale_neighbors) != (None, None)
        if self.kernel in kernels.BY_RANK and has_width:
            raise InputError(
                f"the kernel {self.kernel!r} has no width. Leave out bandwidth and "
                "scale_neighbors, or use kernel='scale_free'."
            )
        if self.search == "approximate" and self.n_neighbors is None:
            raise InputError("search='approximate' needs a number for n_neighbors.")
        if self.bandwidth is not None and not (is_weight(self.bandwidth) and self.bandwidth):
            raise InputError(f"bandwidth must be above 0; found {quoted(self.bandwidth)}.")

    def settings(self) -> dict[str, Any]:
        """The options that apply, as plain Python values."""
        settings = {
            k: v.item() if isinstance(v, np.generic) else v for k, v in asdict(self).items()
        }
        if self.kernel in kernels.BY_RANK:
            return {name: value for name, value in settings.items() if name not in _KERNEL_WIDTH}
        return settings | {name: settings[name] or usual for name, usual in _KERNEL_WIDTH.items()}


def similarity_layer(table: FeatureMatrix, recipe: GraphRecipe, n_jobs: int | None) -> LayerParts:
    """The layer of a table's rows, with the settings that made it."""
    with working("Building the layer"), limit_threads(n_jobs, n_rows=len(table)):
        adjacency, info = _similarity_graph(table, recipe, n_jobs)
    if not isinstance(table, Preprocessed):
        return LayerParts(adjacency, table.samples, info=info)
    info["data_type"] = table.data_type
    return LayerParts(adjacency, table.samples, info=info, record=table.record)


def _similarity_graph(
    table: FeatureMatrix, recipe: GraphRecipe, n_jobs: int | None
) -> tuple[sparse.csr_array, dict[str, Any]]:
    values = as_dense(table.floats()) if recipe.metric == "gower" else table.numbers()
    if recipe.metric in BINARY_METRICS:
        is_other = (stored(values) != 0) & (stored(values) != 1)
        table.refuse(is_other, f"The metric {recipe.metric!r} takes only 0 and 1.")
    samples, (n_samples, width) = table.samples, values.shape
    if n_samples < 2:
        raise InputError(f"a graph needs at least 2 samples; found {n_samples}.")
    if recipe.metric == "correlation" and width < 3:
        raise InputError(
            f"correlation needs at least 3 features; found {width}. Use metric='euclidean'."
        )
    # In name order, neither ties nor rounding depend on the order of the rows.
    order = name_order(samples)
    is_sorted = samples.is_monotonic_increasing
    space = _space(values if is_sorted else values[order], recipe.metric, table.categories)
    info = recipe.settings() | {"n_features": width}
    shape = {name: info[name] for name in ("kernel", *_KERNEL_WIDTH) if name in info}
    if recipe.n_neighbors is None:
        require_memory(
            _FULL_GRAPH_BYTES_PER_PAIR * n_samples**2,
            f"a layer with every edge between {n_samples:,} samples",
            "Set n_neighbors for a sparse layer, and fuse with the default method.",
        )
        graph = kernels.full_graph(distances.all_distances(space), **shape)
        if not is_sorted:
            graph = graph[np.ix_(order.argsort(), order.argsort())]
        return from_dense(graph), info | {"search": "exact"}
    if recipe.n_neighbors >= n_samples:
        warn(
            f"n_neighbors is {recipe.n_neighbors}, but there are only {n_samples} samples, "
            "so every pair is linked."
        )
    reach = kernels.RANK_REACH if recipe.kernel == "mutual_rank" else 1
    count = min(max(reach * recipe.n_neighbors, info.get("scale_neighbors", 0)), n_samples - 1)
    found = nearest_neighbors(space, count, search=recipe.search, n_jobs=n_jobs)
    info |= (
        {"search": "exact"}
        if found.recall is None
        else {"search": "approximate", "recall": found.recall}
    )
    if not is_sorted:
        places, indices = order.argsort(), order.astype(np.int32).take(found.indices)
        found = Neighbors(indices.take(places, axis=0), found.distances.take(places, axis=0))
    adjacency = kernels.neighbor_graph(
        found, recipe.n_neighbors, mutual=recipe.mutual, n_jobs=n_jobs, **shape
    )
    return adjacency, info


def _space(values: Matrix, metric: str, categories: Collection[int]) -> distances.Space:
    if metric == "gower":
        return distances.GowerSpace(values, np.isin(np.arange(values.shape[1]), list(categories)))
    if metric == "jaccard":
        return distances.JaccardSpace(values)
    return distances.EuclideanSpace(values, metric)
