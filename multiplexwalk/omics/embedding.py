"""The default preparation: from an assay's raw table to each sample's place among the others."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted
from multiplexwalk.errors import InputError
from multiplexwalk.names import name_rank
from multiplexwalk.numerics.neighbors.distances import squared_lengths
from multiplexwalk.numerics.products import transposed_product
from multiplexwalk.numerics.scaling import column_moments, ramp
from multiplexwalk.numerics.sparse import (
    Matrix,
    as_dense,
    band,
    by_column,
    by_row,
    divide,
    row_bands,
    stored,
    stored_span,
    sums_of,
    with_stored,
)
from multiplexwalk.numerics.spectra.pca import noise_edge, principal_components, residuals
from multiplexwalk.omics.assays import (
    AMOUNTS,
    ONE_ASSAY,
    Assay,
    censoring,
    depth_power,
    judge_assay,
    log_amounts,
    row_totals,
    zeros_as_gaps,
)
from multiplexwalk.omics.cleaning import clean, column_range
from multiplexwalk.omics.covariates import Covariates, nuisance_basis
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.omics.prepared import Prepared
from multiplexwalk.omics.record import Record

MAX_FEATURES = 2000
_MAX_COMPONENTS = 50
_MIN_COMPONENTS = 10
# No feature weighs more than this many times one that is among the most variable tenth.
_HEAVIEST = 3
# The weight of a component in the noise, beside that of a clear one of the same size.
_NOISE_WEIGHT = 0.1
# A sample or a feature is left out with more than these shares missing.
MOST_MISSING = (0.8, 0.6)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Embedding(Prepared):
    """Samples by weighted components, whose mean squared length is 1.

    A row of NaN is a sample about which the table says nothing. In `quality`, "structure" is the
    size of the first component beside the largest that noise would give, and "signal" the share of
    the variance that stands above the noise. Ready-made components have neither.
    """

    n_features: int
    quality: dict[str, float]

    @property
    def is_informative(self) -> np.ndarray:
        return ~np.isnan(self.values[:, 0])


def embed(
    table: FeatureMatrix,
    data_type: str | None = None,
    max_missing: float | None = None,
    n_components: int | None = None,
    batch: Covariates | None = None,
    adjust: Covariates | None = None,
) -> Embedding:
    """Prepare a table as its kind of assay asks, and reduce it to the components of its signal."""
    record = Record()
    limits = MOST_MISSING if max_missing is None else (max_missing, max_missing)
    if isinstance(table, Prepared):  # and so on its scale already
        data_type = "binary" if table.data_type == "binary" else "continuous"
    values, everyone, _, categories, _, is_level = clean(table, data_type, limits, record)
    assay = judge_assay(values, bool(categories), data_type)
    is_informative = _says_something(values, assay)
    record.add("sample", everyone[~is_informative], "unlinked", "all its values are 0")
    values = values if is_informative.all() else values[is_informative]
    samples = everyone[is_informative]
    basis = nuisance_basis(samples, batch, adjust)
    values = _on_its_scale(values, assay, data_type is not None, record)
    values = _filled(values, samples, record)
    if basis.shape[1] > 1:
        record.add("table", ["all features"], "adjusted", counted(basis.shape[1] - 1, "term"))
    if assay.data_type == "components":
        points, quality = residuals(as_dense(values), basis)[:, :n_components], dict[str, float]()
    else:
        values, is_level = _weighted_features(values, basis, assay, is_level, record)
        points, quality = _weighted_components(values, basis, is_level, n_components)
    placed = np.full((len(is_informative), points.shape[1]), np.nan)
    placed[is_informative] = points / np.sqrt(squared_lengths(points).mean())
    return Embedding(
        placed,
        everyone,
        pd.RangeIndex(points.shape[1]),
        data_type=table.data_type if isinstance(table, Prepared) else assay.data_type,
        n_features=values.shape[1],
        quality=quality,
        record=table.record if isinstance(table, Prepared) else record.to_frame(),
    )


def _says_something(values: Matrix, assay: Assay) -> np.ndarray:
    """An empty library says nothing, nor does the lack of any of many rare mutations."""
    n, width = values.shape
    if assay.data_type in (*AMOUNTS, "peaks") or (assay.data_type == "binary" and width > 1):
        is_found = row_totals(values) > 0
        are_rare = assay.data_type != "binary" or (values > 0).sum() < 0.2 * n * width
        if are_rare and width >= ONE_ASSAY[0] and is_found.sum() > 2:
            return is_found
    return np.ones(n, dtype=bool)


def _on_its_scale(values: Matrix, assay: Assay, is_stated: bool, record: Record) -> Matrix:
    if assay.data_type == "peaks":
        cells = np.sqrt(np.fmax(stored(values), 0))
        depths = np.sqrt(row_totals(values))
        record.add("table", ["all features"], "normalised", "square roots of each sample's shares")
        return with_stored(values, divide(cells, by_row(values, depths)))
    if not assay.logging:
        return zeros_as_gaps(values) if assay.data_type == "continuous" else values
    by_depth = 1.0 if is_stated else depth_power(values.shape[1])
    logged = log_amounts(values, by_depth)
    how = "by each sample's depth, then log(1 + x / c)" if by_depth else "log(1 + x / c)"
    if assay.logging < 1:
        how += f", blended {assay.logging:.0%} with the plain values"
        logs, plain = (
            stored(m) / np.sqrt(column_moments(m).squares.sum()) for m in (logged, values)
        )
        logged = with_stored(values, assay.logging * logs + (1 - assay.logging) * plain)
    record.add("table", ["all features"], "logged", how)
    return logged


def _filled(values: Matrix, samples: pd.Index, record: Record) -> Matrix:
    is_gap = np.isnan(stored(values))
    if not is_gap.any():
        return values
    means, low = column_moments(values).means, censoring(values)
    fills = (1 - low) * means + low * np.nan_to_num(column_range(values)[0])
    how = "as too low to measure" if low >= 0.5 else "by the mean"
    n_gaps = with_stored(values, is_gap).sum(axis=1)
    reasons = [f"{counted(n, 'missing value')}, {how}" for n in n_gaps[n_gaps > 0]]
    record.add("sample", samples[n_gaps > 0], "filled", reasons)
    return with_stored(values, np.where(is_gap, by_column(values, fills), stored(values)))


def _weighted_features(
    values: Matrix, basis: np.ndarray, assay: Assay, is_level: np.ndarray, record: Record
) -> tuple[Matrix, np.ndarray]:
    """The most variable features, which keep their own spread if they share a unit."""
    if isinstance(values, np.ndarray):
        whole, values = np.einsum("ij,ij->j", values, values), residuals(values, basis)
        squares = np.einsum("ij,ij->j", values, values)
    else:
        whole = sums_of(np.square, values, axis=0)
        squares = whole - np.square(values.T @ basis).sum(axis=1)
    varied = np.flatnonzero(squares > 1e-14 * whole)
    if not len(varied):
        raise InputError(
            "nothing varies between samples but for the batches and covariates, so those cannot "
            "be separated from the rest. Leave them out for this layer."
        )
    deviations = np.sqrt(squares[varied] / values.shape[0])
    order = np.argsort(-(deviations / deviations.max()).round(12), kind="stable")
    has_one_unit = _unit_evidence(deviations, assay)
    if has_one_unit and len(order) > MAX_FEATURES and assay.data_type not in ("binary", "peaks"):
        order = order[:MAX_FEATURES]
        record.add("table", ["all features"], "selected", f"the {MAX_FEATURES:,} most variable")
    kept, deviations = varied[order], deviations[order]
    values = values[:, kept]
    # One column in other units must not rule the rest.
    sizes = np.minimum(deviations / np.quantile(deviations, 0.9), _HEAVIEST)
    weights = sizes**has_one_unit / deviations
    # Unscaled, two categories lie as far apart as two samples do on a scaled number.
    weights[is_level[kept]] = 1
    for rows in row_bands(values):
        stored(values)[stored_span(values, rows)] *= by_column(band(values, rows), weights)
    return values, is_level[kept]


def _unit_evidence(deviations: np.ndarray, assay: Assay) -> float:
    """From 0 to 1, how surely the features share a unit, so that their deviations compare."""
    if assay.data_type == "mixed":
        return 0.0
    low, high = np.quantile(deviations, [0.25, 0.95])
    spread = (1 - assay.logging) * np.log10(high / low) * (assay.data_type != "methylation")
    return float(ramp(len(deviations), *ONE_ASSAY) * (1 - ramp(spread, 1.8, 2.5)))


def _weighted_components(
    values: Matrix, basis: np.ndarray, is_level: np.ndarray, n_components: int | None
) -> tuple[np.ndarray, dict[str, float]]:
    """The samples' coordinates, and the table's `quality`."""
    n, width = values.shape
    vectors, squares = principal_components(values, basis, n_components or _MAX_COMPONENTS)
    column_squares = sums_of(np.square, values, axis=0) - np.square(values.T @ basis).sum(axis=1)
    structure = _first_component_over_chance(values, basis, vectors, column_squares, is_level)
    edge = noise_edge(squares, column_squares.sum(), n - basis.shape[1], width)
    count = n_components or max(_MIN_COMPONENTS, int((squares > edge).sum()))
    surplus = np.maximum(squares - edge, 0)
    quality = {"structure": structure, "signal": float(surplus.sum() / column_squares.sum())}
    signal = np.sqrt(surplus) + _NOISE_WEIGHT * np.sqrt(squares)
    # The root keeps the first few components from hiding the rest.
    return vectors[:, :count] * np.sqrt(signal[:count]), quality


def _first_component_over_chance(
    values: Matrix,
    basis: np.ndarray,
    vectors: np.ndarray,
    column_squares: np.ndarray,
    is_level: np.ndarray,
) -> float:
    """With columns, then rows, scaled alike, so that no outlier or loud feature passes for one."""
    means, weights = values.sum(axis=0) / values.shape[0], 1 / column_squares
    squares = with_stored(values, np.square(stored(values)))
    row_squares = squares @ weights - 2 * (values @ (means * weights)) + means**2 @ weights
    row_weights = 1 / np.maximum(row_squares, 1e-3 * row_squares.mean())
    columns = (
        row_weights @ squares - 2 * means * (row_weights @ values) + means**2 * row_weights.sum()
    )
    del squares
    probes = row_weights[:, None] * vectors
    whiten = np.linalg.inv(np.linalg.cholesky(vectors.T @ probes)).T
    loadings = transposed_product(values)(probes) - (values.T @ basis) @ (basis.T @ probes)
    # The categories of one column exclude each other, which is no structure.
    loadings = loadings @ whiten * np.sqrt(weights / (1 + is_level))[:, None]
    chance = 1 + np.sqrt((columns * weights).max())
    return float(np.sqrt(np.linalg.eigvalsh(loadings.T @ loadings)[-1]) / chance)


def informative_rows(table: Prepared) -> Prepared:
    """Without the samples about which the table says nothing."""
    return table.take(table.is_informative) if isinstance(table, Embedding) else table


def content_order(samples: pd.Index, tables: Iterable[FeatureMatrix]) -> np.ndarray:
    """Positions of `samples` in an order that follows from their data, and not from their names."""
    keys = []
    for embedding in (table for table in tables if isinstance(table, Embedding)):
        rows = embedding.samples.get_indexer(samples)
        lengths = np.nan_to_num(squared_lengths(embedding.values).round(7), nan=-1)
        keys.append(np.where(rows < 0, -2, lengths[rows]))
    # Neither the order of the layers nor a copy of one changes it.
    return np.lexsort([name_rank(samples), *sorted(keys, key=lambda key: np.sort(key).sum())])
