"""What heatmaps share: samples in order of subtype, cells that pool them, and features' values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from scipy import sparse

from multiplexwalk.checks import quoted
from multiplexwalk.errors import InputError
from multiplexwalk.numerics.sparse import as_dense
from multiplexwalk.omics.cohort import Tables, all_samples, one_or_more_tables
from multiplexwalk.omics.labels import Labels, in_order, matched, named_labels
from multiplexwalk.omics.matrix import FeatureMatrix, Table
from multiplexwalk.subtypes.feature_blocks import as_single_features
from multiplexwalk.subtypes.sampling import shuffled_order

MAX_CELLS = 400
Z_LIMIT = 2


def by_subtype(labels: pd.Series) -> pd.Series:
    shuffled = labels.iloc[shuffled_order(labels.index)]
    return shuffled.iloc[np.argsort(in_order(shuffled)[0], kind="stable")]


def ordered_samples(
    tables: Tables | Table, labels: Labels
) -> tuple[dict[str, FeatureMatrix], pd.Series]:
    checked = one_or_more_tables(tables)
    samples = all_samples(checked)
    ordered = by_subtype(named_labels(labels, samples=samples))
    matched(pd.Series(1, samples), ordered.index, "data")
    return checked, ordered


def pooling(n_samples: int) -> sparse.csr_array:
    """Samples by cells: multiplying by it averages runs of consecutive samples."""
    size = -(-n_samples // MAX_CELLS)
    cells = np.arange(n_samples) // size
    return sparse.csr_array((1 / np.bincount(cells)[cells], (np.arange(n_samples), cells)))


def pooled(rows: np.ndarray) -> np.ndarray:
    """Each row's means over the cells. A cell in which nobody has a value is a gap."""
    means = pooling(rows.shape[1])
    with np.errstate(invalid="ignore"):
        return (np.nan_to_num(rows) @ means) / (~np.isnan(rows) @ means)


def feature_rows(
    tables: Mapping[str, FeatureMatrix], chosen: pd.DataFrame, samples: pd.Index
) -> np.ndarray:
    """The `chosen` features by samples, as they were tested, with gaps where a layer lacks one."""
    values = np.full((len(chosen), len(samples)), np.nan)
    for layer, rows in chosen.groupby("layer", sort=False, observed=True).indices.items():
        if layer not in tables:
            raise InputError(f"the ranking has a layer {quoted(layer)} that the tables lack.")
        table, is_counts = as_single_features(tables[layer])
        wanted, firsts = chosen["feature"].iloc[rows], np.flatnonzero(~table.features.duplicated())
        columns = table.features[firsts].get_indexer(wanted)
        if (columns < 0).any():
            raise InputError(
                f"layer {quoted(layer)} has no feature {quoted(wanted[columns < 0].iloc[0])}."
            )
        own = as_dense(table.values[:, firsts[columns]]).astype(float)
        values[rows] = (
            pd.DataFrame(np.log1p(own) if is_counts else own, table.samples).reindex(samples).T
        )
    return values


def part_subtypes(ax: Axes, ordered: pd.Series, top: float, bottom: float) -> None:
    ax.vlines(np.flatnonzero(np.diff(in_order(ordered)[0])) + 1, top, bottom, "black", lw=0.8)


def name_row(ax: Axes, y: float, name: str, *, on_right: bool = False) -> None:
    """Plain text is several times as quick to lay out as ticks."""
    place: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "center_baseline"}
    ax.text(
        1.01 if on_right else -0.01,
        y,
        name,
        fontsize="small",
        ha="left" if on_right else "right",
        **place,
    )


def add_colorbar(ax: Axes, image: ScalarMappable, label: str, extend: str) -> None:
    bar = ax.figure.colorbar(image, ax=ax, extend=extend, shrink=0.6, aspect=25, pad=0.02)
    bar.set_label(label, fontsize="small")
    bar.ax.locator_params(nbins=4)
    bar.ax.tick_params(labelsize="small")
