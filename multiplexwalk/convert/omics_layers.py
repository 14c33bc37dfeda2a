"""From raw omics tables to layers: which preparation each gets, and which graph."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from multiplexwalk.checks import require_count
from multiplexwalk.convert.correlation import require_samples_in_rows
from multiplexwalk.convert.features import BINARY_METRICS, GraphRecipe, similarity_layer
from multiplexwalk.convert.parts import LayerParts
from multiplexwalk.errors import InputError, about
from multiplexwalk.names import require_known
from multiplexwalk.numerics.neighbors.distances import squared_lengths, unit_rows
from multiplexwalk.numerics.sparse import as_dense, relabel
from multiplexwalk.numerics.spectra.pca import principal_components, residuals
from multiplexwalk.omics.cohort import all_samples
from multiplexwalk.omics.complete_cases import prepare_complete_cases
from multiplexwalk.omics.covariates import nuisance_basis
from multiplexwalk.omics.embedding import Embedding, content_order, embed
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.omics.prepared import Prepared
from multiplexwalk.omics.preprocessing import MAX_MISSING, Preprocessed, preprocess
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.threads import limit_threads, run_threads

Setting = TypeVar("Setting")
# One value for all layers, or a value for each of the layers that it names.
PerLayer: TypeAlias = Setting | Mapping[str, Setting]

_MAX_NEIGHBORS = 20
# Tables of up to this many values are prepared side by side. A larger one has every thread.
_SMALL_TABLE = 2**23
# Tied samples are set apart by this much in this many extra directions.
_JITTER, _JITTER_WIDTH = 0.004, 8


def default_neighbors(n_samples: int) -> int:
    return max(1, min(round(n_samples**0.5), _MAX_NEIGHBORS, n_samples - 1))


class LayerOptions(NamedTuple):
    """The options of `Multiplex.from_features`. "auto" and None leave the choice to the table."""

    data_type: Any = None
    batch: Any = None
    adjust: Any = None
    max_missing: Any = None
    n_components: Any = "auto"
    n_neighbors: Any = "auto"
    metric: Any = None
    kernel: Any = None
    mutual: Any = False
    bandwidth: Any = None
    scale_neighbors: Any = None
    search: Any = "auto"

    def of_layer(self, layer: str) -> "LayerOptions":
        own = (
            given.get(layer, usual) if isinstance(given, Mapping) else given
            for given, usual in zip(self, LayerOptions(), strict=True)
        )
        return LayerOptions(*own)


@working("Preparing the tables")
def prepare_tables(
    tables: Mapping[str, FeatureMatrix],
    complete_cases: bool,
    options: LayerOptions,
    n_jobs: int | None,
) -> dict[str, Prepared]:
    """Each table as an `Embedding`, or as `Preprocessed` if its options name a metric."""
    for option, given in options._asdict().items():
        require_known(option, given if isinstance(given, Mapping) else (), tables, "layers")

    def prepare(name: str, table: FeatureMatrix) -> Prepared:
        with about(f"layer {name!r}"), limit_threads(n_jobs, n_rows=len(table)):
            return _prepare(table, options.of_layer(name))

    if complete_cases:
        return prepare_complete_cases(tables, prepare)
    if any(table.values.size > _SMALL_TABLE for table in tables.values()):
        return {name: prepare(name, table) for name, table in tables.items()}
    prepared = run_threads(lambda named: prepare(*named), list(tables.items()), n_jobs=n_jobs)
    return dict(zip(tables, prepared, strict=True))


def _prepare(table: FeatureMatrix, options: LayerOptions) -> Prepared:
    data_type, batch, adjust, max_missing, n_components, *_ = options
    if isinstance(table, Embedding):
        return table
    if isinstance(table, Preprocessed) and (data_type, max_missing) != (None, None):
        raise InputError("it is preprocessed already. Leave out data_type and max_missing.")
    if n_components not in ("auto", None):
        require_count("n_components", n_components)
    count = None if n_components == "auto" else n_components
    if options.metric is None:
        require_samples_in_rows(table)
    if options.metric is None and n_components is not None:
        return embed(table, data_type, max_missing, count, batch, adjust)
    if not isinstance(table, Preprocessed):
        limit = MAX_MISSING if max_missing is None else max_missing
        table = preprocess(table, data_type=data_type, max_missing=limit)
    basis = nuisance_basis(table.samples, batch, adjust)
    if count and count < table.shape[1]:
        vectors, squares = principal_components(table.values, basis, count)
        return replace(table, values=vectors * squares**0.5, features=pd.RangeIndex(len(squares)))
    if basis.shape[1] > 1:
        return replace(table, values=residuals(as_dense(table.values), basis))
    return table


@working("Building the layers")
def omics_layers(
    tables: Mapping[str, Prepared], options: LayerOptions, n_jobs: int | None
) -> dict[str, LayerParts]:
    """Each table's layer."""
    everyone = all_samples(tables)
    order = content_order(everyone, tables.values())
    layers = {}
    for name, table in tables.items():
        with about(f"layer {name!r}"), limit_threads(n_jobs):
            rows = table.samples.get_indexer(everyone)[order]
            layers[name] = _layer(table, rows[rows >= 0], options.of_layer(name), n_jobs)
    return layers


def _layer(
    data: Prepared, rows: np.ndarray, options: LayerOptions, n_jobs: int | None
) -> LayerParts:
    """`rows` are those of `data`, in the order of their content."""
    if options.metric in BINARY_METRICS and data.data_type != "binary":
        raise InputError(
            f"the metric {options.metric!r} takes a table of 0 and 1; this one is {data.data_type}."
        )
    about_data: dict[str, Any] = {"data_type": data.data_type}
    if not isinstance(data, Embedding):
        layer = similarity_layer(data, _recipe(options, len(data)), n_jobs)
        return replace(layer, info={**layer.info, **about_data}, record=data.record)
    rows = rows[data.is_informative[rows]]
    # A sample's place in the content order serves as its name, which settles ties.
    points = _untied(data.values[rows])
    table = FeatureMatrix(points, *map(pd.RangeIndex, points.shape))
    layer = similarity_layer(table, _recipe(options, len(rows)), n_jobs)
    about_data |= {"n_features": data.n_features, "n_components": data.shape[1]}
    about_data |= data.quality
    adjacency = relabel(layer.adjacency, rows, len(data))
    return LayerParts(
        adjacency, data.samples, info={**layer.info, **about_data}, record=data.record
    )


def _recipe(options: LayerOptions, n_samples: int) -> GraphRecipe:
    # Only the kernels of distances have a width, and only they can weigh every pair.
    has_width = (options.bandwidth, options.scale_neighbors) != (None, None)
    weighs_distances = has_width or options.n_neighbors is None
    is_auto = options.n_neighbors == "auto"
    return GraphRecipe(
        n_neighbors=default_neighbors(n_samples) if is_auto else options.n_neighbors,
        metric=options.metric or "anchored_cosine",
        kernel=options.kernel or ("scale_free" if weighs_distances else "mutual_rank"),
        mutual=options.mutual,
        bandwidth=options.bandwidth,
        scale_neighbors=options.scale_neighbors,
        search=options.search,
    )


def _untied(points: np.ndarray) -> np.ndarray:
    """The points, nudged apart if some are alike: else all would choose the same few, as hubs.

    The seed comes from the values, so two layers are not nudged alike unless one is a copy.
    """
    lengths = squared_lengths(points)
    if np.mean(np.diff(np.sort(lengths)) < 1e-12) < 0.001:
        return points
    rng = np.random.default_rng(zlib.crc32(lengths.round(3).tobytes()))
    nudges = unit_rows(rng.standard_normal((len(points), _JITTER_WIDTH)))
    return np.hstack([points, _JITTER * _JITTER_WIDTH**0.5 * nudges])
