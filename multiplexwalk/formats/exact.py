"""JSON descriptions from which columns come back exactly, whatever a file format did to them.

A format knows four types and no infinity. A description adds the pandas type, and holds the
values themselves only when the file's cells would not give them back.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.formats.cells import plain


def describe(column: pd.Series | pd.Index, cells: pd.Series | None = None) -> dict[str, Any]:
    """Describe `column`, which a file will hold as `cells`, or not at all."""
    about: dict[str, Any] = {"label": to_json(column.name), "dtype": str(column.dtype)}
    if isinstance(column.dtype, pd.CategoricalDtype):
        about |= {"categories": describe(column.dtype.categories), "ordered": column.dtype.ordered}
    if cells is None or not _comes_back(column, about, cells):
        about["values"] = [to_json(value) for value in column.tolist()]
    return about


def _comes_back(column: pd.Series | pd.Index, about: dict[str, Any], cells: pd.Series) -> bool:
    stored = plain(cells, infinities=False)
    try:
        return revive(about, stored).equals(pd.Series(column.array, dtype=column.dtype))
    except TypeError, ValueError:
        return False


def revive(about: dict[str, Any], cells: pd.Series | None = None) -> pd.Series:
    """The column that `describe` was given, with a plain index."""
    if cells is None or "values" in about:
        cells = _objects([from_json(value) for value in about["values"]])
    present = cells.notna().to_numpy()
    values = _objects(np.where(present, cells.to_numpy(object), np.nan))
    if "categories" in about:
        categories = index_of(revive(about["categories"]))
        codes = categories.astype(object).get_indexer(index_of(values))
        values = pd.Series(pd.Categorical.from_codes(codes, categories, about["ordered"]))
    else:
        values = values.astype(about["dtype"])
    values.name = from_json(about["label"])
    return values


def index_of(column: pd.Series) -> pd.Index:
    return pd.Index(column, dtype=column.dtype, tupleize_cols=False)


def describe_table(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [describe(column) for _, column in table.items()]


def revive_table(about: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame({column.name: column for column in map(revive, about)})


def to_runs(rows: np.ndarray) -> list[int]:
    """Row numbers as the first and the length of each run: 4, 5, 6, 9 gives 4, 3, 9, 1."""
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    return np.column_stack([rows[starts], np.diff(starts, append=len(rows))]).ravel().tolist()


def from_runs(runs: list[int], n_rows: int) -> np.ndarray:
    firsts, lengths = np.array(runs, dtype=np.int64).reshape(-1, 2).T
    if lengths.sum() > n_rows:
        raise ValueError("a layer has more nodes than the file")
    return np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _objects(values: Sequence[Any] | np.ndarray) -> pd.Series:
    return pd.Series(values, dtype=object)


def to_json(value: object) -> object:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": to_json(list(value))}
    if isinstance(value, pd.Interval):
        return {"interval": to_json([value.left, value.right, value.closed])}
    if pd.isna(value) is True:
        return None
    return value if isinstance(value, str | int | float) else str(value)


def from_json(value: dict[str, Any] | list[Any] | str | float | None) -> object:
    match value:
        case {"tuple": items}:
            return tuple(map(from_json, items))
        case {"interval": items}:
            return pd.Interval(*items)
        case list():
            return [from_json(item) for item in value]
    return value
