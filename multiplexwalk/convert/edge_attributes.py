"""What is known of edges: a table with a row for each, in the order of `edge_ends`."""

import zlib
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted, quoted
from multiplexwalk.numerics.sparse import entry_rows
from multiplexwalk.runtime.remarks import warn

# Between the texts of rows that became one.
SEPARATOR = "|"
_NULLABLE = {"i": "Int64", "u": "UInt64", "b": "boolean"}


def edge_ends(matrix: sparse.csr_array, directed: bool) -> tuple[np.ndarray, ...]:
    """The sources, targets and weights, row by row. An undirected edge appears once."""
    rows = entry_rows(matrix)
    once = slice(None) if directed else rows <= matrix.indices
    return rows[once], matrix.indices[once], matrix.data[once]


def edge_numbers(
    matrix: sparse.csr_array, directed: bool, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """The place of each given edge in `edge_ends`, or -1 if the matrix lacks it."""
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    rows, columns, _ = edge_ends(matrix, directed)
    width = np.int64(matrix.shape[1])
    numbers = pd.Index(rows * width + columns).get_indexer(source * width + target)
    return np.where((source < 0) | (target < 0), -1, numbers)


def edge_checksum(source: np.ndarray, target: np.ndarray) -> int:
    """Changes when an edge is added or removed."""
    return zlib.crc32(np.concatenate([source, target], dtype="<i8"))


def by_edge(
    matrix: sparse.csr_array,
    directed: bool,
    source: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    rows: pd.DataFrame | None,
) -> pd.DataFrame | None:
    """The edge attributes of `matrix`, from the `rows` of the edges that it was built of."""
    if rows is None or not rows.shape[1]:
        return None
    return merge_rows(rows, edge_numbers(matrix, directed, source, target), weights, "edge")


def of_edges(
    table: pd.DataFrame | None,
    matrix: sparse.csr_array,
    directed: bool,
    source: np.ndarray,
    target: np.ndarray,
) -> pd.DataFrame | None:
    """The rows of a matrix's attribute `table` for some of its edges."""
    if table is None:
        return None
    return table.iloc[edge_numbers(matrix, directed, source, target)].reset_index(drop=True)


def merge_rows(
    rows: pd.DataFrame, groups: np.ndarray, strengths: np.ndarray, noun: str
) -> pd.DataFrame:
    """A row for each group from 0 up. Each cell is that of the strongest row that has a value.

    Where equally strong rows differ, their texts are joined and other values leave a gap, so the
    order of the rows plays no part. Rows of the group -1 are left out.
    """
    kept = np.flatnonzero(groups >= 0)
    groups, n_groups = groups[kept], groups.max(initial=-1) + 1
    if len(kept) == n_groups:
        return rows.iloc[kept[groups.argsort()]].reset_index(drop=True)
    columns = {
        name: _merged(column.iloc[kept], groups, strengths[kept], noun)
        for name, column in rows.items()
    }
    return pd.DataFrame(columns, pd.RangeIndex(n_groups))


def with_room_for_gaps[Data: (pd.DataFrame, pd.Series)](data: Data) -> Data:
    """Gaps would otherwise turn whole numbers into floats, and booleans into objects."""
    if isinstance(data, pd.Series):
        return data.astype(_NULLABLE.get(data.dtype.kind, data.dtype))
    return data.astype({n: _NULLABLE.get(dtype.kind, dtype) for n, dtype in data.dtypes.items()})


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table below another, with gaps in the columns that only some have."""
    tables = [table for table in tables if len(table)] or tables
    is_alike = all(set(table) == set(tables[0]) for table in tables)
    return pd.concat(tables if is_alike else map(with_room_for_gaps, tables), ignore_index=True)


def _merged(column: pd.Series, groups: np.ndarray, strengths: np.ndarray, noun: str) -> pd.Series:
    n_groups, has_value = groups.max() + 1, column.notna().to_numpy()
    best = np.full(n_groups, -np.inf)
    np.maximum.at(best, groups[has_value], strengths[has_value])
    leading = np.flatnonzero(has_value & (strengths == best[groups]))
    # Lists cannot be hashed, so objects are told apart by their text.
    comparable = column.iloc[leading].astype(str if column.dtype == object else column.dtype)
    codes, values = pd.factorize(comparable, sort=True)
    _, distinct = np.unique(groups[leading] * len(values) + codes, return_index=True)
    owners = groups[leading[distinct]]
    chosen = np.full(n_groups, -1)
    chosen[owners] = leading[distinct]
    counts = np.bincount(owners, minlength=n_groups)
    if (is_disputed := counts > 1).any():
        if pd.api.types.infer_dtype(np.asarray(column.iloc[leading])) == "string":
            return _joined(np.asarray(values, dtype=object), codes[distinct], counts)
        chosen[is_disputed] = -1
        warn(
            f"{counted(int(is_disputed.sum()), noun)} came with several values of "
            f"{quoted(column.name)}, and got none. To keep them all, make that column text."
        )
    column = column if chosen.min() >= 0 else with_room_for_gaps(column)
    return pd.Series(column.array.take(chosen, allow_fill=True), dtype=column.dtype)


def _joined(texts: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> pd.Series:
    import pyarrow as pa
    import pyarrow.compute as pc

    cells: Any = pa.array(texts, pa.large_string()).take(codes)
    lists = pa.LargeListArray.from_arrays(np.r_[0, counts.cumsum()], cells)
    joined = pc.binary_join(lists, pa.scalar(SEPARATOR, pa.large_string()))
    return joined.to_pandas().where(counts > 0)
