"""What every preparation starts with: numbers for categories, and no useless row or column."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview, require_choice, require_share
from multiplexwalk.errors import InputError
from multiplexwalk.numerics.scaling import missing
from multiplexwalk.numerics.sparse import Matrix, band, row_bands, stored, sums_of
from multiplexwalk.omics.assays import AMOUNTS, DATA_TYPES
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.omics.record import Record
from multiplexwalk.runtime.remarks import warn

# With fewer columns of words than this, they are annotations left in an omics table by mistake.
_MIXED_SHARE = 0.05


class Cleaned(NamedTuple):
    """`kept` says which of the `one_hot` columns remain, and `is_level` which of those are 0/1."""

    values: Matrix
    samples: pd.Index
    features: pd.Index
    categories: Mapping[int, pd.Index]
    kept: np.ndarray
    is_level: np.ndarray


def clean(
    table: FeatureMatrix, data_type: str | None, most_missing: tuple[float, float], record: Record
) -> Cleaned:
    """Drop constant features, and the samples and features with more than these shares missing."""
    for limit in most_missing:
        require_share("max_missing", limit)
    require_choice("data_type", data_type, (None, *DATA_TYPES))
    categories = table.categories if _is_mixed(table, data_type) else {}
    numbers = table.floats() if categories else table.numbers(allow_missing=True)
    values, features = one_hot(numbers, categories), encoded_names(table.features, categories)
    rows, columns = _complete_enough(values, table.samples, features, most_missing, record)
    values = _take(values, rows, columns)
    del numbers
    lowest, highest = column_range(values)
    varies = highest > lowest
    record.add("feature", features[columns[~varies]], "dropped", "constant")
    if not varies.any():
        raise InputError("no feature varies between samples, so there is nothing to compare.")
    if data_type in AMOUNTS and -np.nansum(np.minimum(lowest, 0)) > 0.1 * np.nansum(highest):
        raise InputError(f"{data_type} cannot be negative; found {np.nanmin(lowest):g}.")
    values, columns = _take(values, np.arange(len(rows)), np.flatnonzero(varies)), columns[varies]
    samples = table.samples if len(rows) == len(table) else table.samples[rows]
    is_level = columns >= table.shape[1] - len(categories)
    return Cleaned(values, samples, features[columns], categories, columns, is_level)


def _is_mixed(table: FeatureMatrix, data_type: str | None) -> bool:
    has_many = len(table.categories) >= _MIXED_SHARE * len(table.features)
    if data_type != "mixed" and (data_type or not has_many):
        return False
    for j, levels in table.categories.items():
        if len(levels) == len(table) > 2:
            raise InputError(
                f"feature {table.features[j]!r} holds a different text for each sample "
                f"({preview(levels, 2)}). Make it the index if these are ids, or drop it."
            )
    return True


def one_hot(values: Matrix, categories: Mapping[int, pd.Index]) -> Matrix:
    """The numeric columns, then a 0/1 column for each category."""
    if not categories:
        return values
    blocks = [np.delete(values, list(categories), axis=1)]
    for j, levels in categories.items():
        codes = values[:, [j]]
        blocks.append(np.where(np.isnan(codes), np.nan, codes == np.arange(len(levels))))
    return np.hstack(blocks)


def encoded_names(features: pd.Index, categories: Mapping[int, pd.Index]) -> pd.Index:
    if not categories:
        return features
    levels = [f"{features[j]}={name}" for j, names in categories.items() for name in names]
    return pd.Index([*features.delete(list(categories)), *levels])


def _complete_enough(
    values: Matrix,
    samples: pd.Index,
    features: pd.Index,
    limits: tuple[float, float],
    record: Record,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns to keep.

    Mostly empty samples, then mostly empty features, go first, so that neither a failed assay nor
    an unmeasured feature counts against the rest.
    """
    kept = [np.arange(len(samples)), np.arange(len(features))]
    is_missing = missing(values)
    if not stored(is_missing).any():
        return kept[0], kept[1]
    steps = [(0, max(0.9, limits[0])), (1, max(0.5, limits[1])), *enumerate(limits)]
    for axis, limit in steps:
        shares = _take(is_missing, kept[0], kept[1]).sum(axis=1 - axis) / len(kept[1 - axis])
        too_many = shares > limit
        name, names = (("sample", samples), ("feature", features))[axis]
        reasons = [f"{share:.0%} missing" for share in shares[too_many]]
        record.add(name, names[kept[axis][too_many]], "dropped", reasons)
        kept[axis] = kept[axis][~too_many]
        if not len(kept[axis]):
            raise InputError(
                f"every {name} has more than {limit:.0%} of its values missing. "
                "Fill the gaps, or raise max_missing."
            )
    if len(kept[0]) < len(samples):
        dropped = samples.delete(kept[0])
        warn(
            f"{counted(len(dropped), 'sample')} with more than {limits[0]:.0%} missing "
            f"left out of a table: {preview(dropped)}."
        )
    return kept[0], kept[1]


def _take(values: Matrix, rows: np.ndarray, columns: np.ndarray) -> Matrix:
    """The given ascending rows and columns, without a copy if that is all of them."""
    if len(rows) < values.shape[0]:
        values = values[rows]
    return values[:, columns] if len(columns) < values.shape[1] else values


def column_range(values: Matrix) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(values, np.ndarray):
        return np.fmin.reduce(values), np.fmax.reduce(values)
    # SciPy's own would turn the whole matrix into columns first, twice.
    has_zero = sums_of(np.ones_like, values, axis=0) < values.shape[0]
    lowest, highest = np.tile(np.where(has_zero, 0, np.nan), (2, 1))
    for rows in row_bands(values):
        part = band(values, rows)
        columns = part.indices.astype(np.intp)
        np.fmin.at(lowest, columns, part.data)
        np.fmax.at(highest, columns, part.data)
    return lowest, highest
