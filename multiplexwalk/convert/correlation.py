"""From a table to a layer that links its correlated columns."""

from typing import Literal

import numpy as np
import pandas as pd

from multiplexwalk.checks import (
    counted,
    preview,
    require_choice,
    require_count,
    require_share,
    require_unique,
)
from multiplexwalk.convert.edge_attributes import edge_ends
from multiplexwalk.convert.parts import LayerParts
from multiplexwalk.errors import InputError
from multiplexwalk.gene_ids.matching import human_symbols
from multiplexwalk.names import name_order, own_names
from multiplexwalk.numerics.neighbors.correlations import correlated_rows
from multiplexwalk.numerics.sparse import as_dense, relabel, with_data
from multiplexwalk.omics.assays import ONE_ASSAY, judge_assay
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import warn

_NEIGHBORS = 10
# Two samples agree at least this well on which genes are high, as two features seldom do.
_AGREEMENT = 0.7


@working("Building the layer")
def correlation_layer(
    table: FeatureMatrix,
    n_neighbors: int | Literal["auto"] | None,
    threshold: float | None,
    method: str,
    signed: bool,
    mutual: bool,
    n_jobs: int | None,
) -> LayerParts:
    require_choice("method", method, ("pearson", "spearman"))
    count = _neighbor_count(n_neighbors, threshold)
    nodes = own_names(table.features)
    require_unique(nodes, "the columns' names")
    profiles, varying = _profiles(table, method)
    chosen = correlated_rows(profiles, count, threshold or 0, signed=signed, n_jobs=n_jobs)
    sizes, negative = abs(chosen), with_data(chosen, chosen.data < 0)
    sizes = relabel(
        sizes.minimum(sizes.T) if mutual else sizes.maximum(sizes.T), varying, len(nodes)
    )
    negative = relabel(negative.maximum(negative.T), varying, len(nodes))
    signed_sizes = sizes - 2 * sizes.multiply(negative)
    signed_sizes.sort_indices()
    info = {"correlation": method, "signed": bool(signed), "mutual": bool(mutual)}
    info |= {"n_neighbors": count, "threshold": threshold and float(threshold)}
    return LayerParts(
        abs(signed_sizes),
        nodes,
        info=info | {"n_samples": len(table)},
        edge_attributes=pd.DataFrame({"correlation": edge_ends(signed_sizes, False)[2]}),
    )


def _neighbor_count(
    n_neighbors: int | Literal["auto"] | None, threshold: float | None
) -> int | None:
    if threshold is not None:
        require_share("threshold", threshold)
    if n_neighbors == "auto":
        return _NEIGHBORS if threshold is None else None
    if n_neighbors is None:
        return None
    require_count("n_neighbors", n_neighbors)
    return int(n_neighbors)


def _profiles(table: FeatureMatrix, method: str) -> tuple[np.ndarray, np.ndarray]:
    """The columns that vary, as centred rows of unit length in name order, and their positions."""
    n_samples, n_nodes = table.shape
    if n_samples < 3:
        raise InputError(f"correlation needs at least 3 samples, in rows; found {n_samples}.")
    job = f"the profiles of {n_nodes:,} columns in {n_samples:,} samples"
    require_memory(28 * n_samples * n_nodes, job, "Keep fewer, or pool similar samples.")
    values = as_dense(table.numbers())
    is_constant = values.min(axis=0) == values.max(axis=0)
    if n_nodes - is_constant.sum() < 2:
        raise InputError("correlation needs at least 2 columns that vary.")
    if is_constant.any():
        warn(
            f"{counted(int(is_constant.sum()), 'column')} with one value in all samples got no "
            f"edges: {preview(table.features[is_constant])}."
        )
    _flag_depth(values)
    varying = name_order(table.features)
    varying = varying[~is_constant[varying]]
    profiles = np.ascontiguousarray(values.T[varying])
    if method == "spearman":
        from scipy.stats import rankdata

        profiles = rankdata(profiles, axis=1)
    profiles /= abs(profiles).max(axis=1, keepdims=True)  # huge values would overflow when squared
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    return profiles, varying


def _flag_depth(values: np.ndarray) -> None:
    some = values[:: 1 + len(values) // 200, :: 1 + values.shape[1] // 2000]
    if (some % 1).any() or abs(some).max() > 2**53:
        return
    if values.shape[1] >= ONE_ASSAY[1] and judge_assay(some, False, None).data_type == "counts":
        warn(
            "the values look like raw counts, in which all genes rise and fall with a sample's "
            "depth. Give mw.preprocess(table), or other normalised and logged values."
        )


def require_samples_in_rows(table: FeatureMatrix) -> None:
    """Genes that are taken for samples would be linked by their level, and not by co-expression."""
    n_rows, width = table.shape
    if not ONE_ASSAY[0] <= width < n_rows or not isinstance(table.values, np.ndarray):
        return
    rows = slice(None, None, 1 + n_rows // 500)
    some = pd.DataFrame(table.values[rows, :: 1 + width // 30])
    if not np.median(some.rank().corr().fillna(0)) > _AGREEMENT:
        return
    remedy = "For co-expression, give the table with samples in rows to Layer.from_correlation."
    if human_symbols(table.samples[rows].tolist()):
        raise InputError(
            f"its rows are genes ({preview(table.samples, 3)}), which would be linked by their "
            f"level of expression. To link the samples, transpose it. {remedy}"
        )
    if judge_assay(some.to_numpy(float), False, None).data_type == "continuous":
        warn(f"the rows differ mostly in their overall level, as genes do. {remedy}")
