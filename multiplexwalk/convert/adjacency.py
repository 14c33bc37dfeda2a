"""Checked adjacency matrices, from edge tables and from users' own matrices."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import WEIGHT_RULE, preview, quoted, require_unique
from multiplexwalk.convert.edge_attributes import by_edge
from multiplexwalk.convert.parts import LayerParts, Link
from multiplexwalk.errors import InputError
from multiplexwalk.names import own_names, union
from multiplexwalk.numerics.sparse import from_dense, index_type, keep_entries, symmetrize
from multiplexwalk.omics.matrix import Table, as_features
from multiplexwalk.omics.values import as_numbers

# A table of source, target and optionally weight and attributes, or a list of tuples.
Edges: TypeAlias = pd.DataFrame | np.ndarray | Iterable[Sequence[object]]
# The headings of a column of weights, best first, without case or punctuation.
WEIGHT_NAMES = (
    *("weight", "weights", "edgeweight", "combinedscore", "score", "confidence", "similarity"),
    *("strength", "correlation", "value", "w"),
)
# Matrices saved as text, or computed in single precision, are symmetric only to about this.
_SYMMETRY_TOLERANCE = 1e-6


class EdgeColumns(NamedTuple):
    source: pd.Series
    target: pd.Series
    weights: np.ndarray
    attributes: pd.DataFrame


def edge_columns(edges: Edges) -> EdgeColumns:
    """The sources, targets, checked weights and further columns of a table or a list of tuples.

    Columns with the usual names are found by those; otherwise they are the first three.
    """
    table = edges if isinstance(edges, pd.DataFrame) else pd.DataFrame(list(edges))
    if not len(table):
        nobody = pd.Series([], dtype=object)
        return EdgeColumns(nobody, nobody, np.empty(0), pd.DataFrame())
    named = {
        re.sub(r"[\W_]", "", str(column).casefold()): j for j, column in enumerate(table.columns)
    }
    has_named_ends = {"source", "target"} <= named.keys()
    if not has_named_ends and table.shape[1] not in (2, 3):
        raise InputError(
            f"edges need the columns source, target and optionally weight; found "
            f"{preview(table.columns, 8)}. Select or rename them."
        )
    ends = [named["source"], named["target"]] if has_named_ends else [0, 1]
    source, target = (table.iloc[:, j] for j in ends)
    is_nameless = (source.isna() | target.isna()).to_numpy()
    if is_nameless.any():
        raise InputError(
            f"the edge in row {quoted(table.index[is_nameless.argmax()])} lacks a node name. If a "
            "node is called NA, read the file with mw.read_edges, which keeps names as text."
        )
    if len(table) > 1 and (source.iloc[0], target.iloc[0]) == ("source", "target"):
        raise InputError("the first edge is a header line. Read the file with mw.read_edges.")
    third = None if has_named_ends or table.shape[1] == 2 else 2
    weight_column = next((named[name] for name in WEIGHT_NAMES if name in named), third)
    used = (*ends, weight_column)
    further = table.iloc[:, [j for j in range(table.shape[1]) if j not in used]]
    further = further.drop(columns="directed", errors="ignore")
    require_unique(further.columns, "the names of edge attributes")
    if weight_column is None:
        return EdgeColumns(source, target, np.ones(len(table)), further)
    given = table.iloc[:, weight_column]
    weights = as_numbers(given)[0]
    if (row := first_bad_weight(weights)) is not None:
        edge = _edge(source.iloc[row], target.iloc[row])
        raise InputError(f"{edge} has the weight {quoted(given.iloc[row])}. {WEIGHT_RULE}")
    return EdgeColumns(source, target, weights, further)


def largest_of_repeats(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """A matrix in which a repeated edge counts once, with its largest weight."""
    dtype = index_type(max(*shape, len(weights)))
    matrix = sparse.csr_array((weights, (rows.astype(dtype), columns.astype(dtype))), shape=shape)
    if matrix.nnz == len(weights):
        return matrix
    if np.ptp(weights) == 0:
        matrix.data[:] = weights[0]
        return matrix
    cells = rows.astype(np.int64) * shape[1] + columns
    order = cells.argsort()
    starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    matrix.data = np.maximum.reduceat(weights[order], starts)
    return matrix


def numbered_layer(
    source: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    attributes: pd.DataFrame | None,
    nodes: pd.Index,
    directed: bool,
    is_two_way: np.ndarray | None = None,
) -> LayerParts:
    """The layer of edges between positions in `nodes`, of which some may lead both ways."""
    if directed and is_two_way is not None and is_two_way.any():
        rows = np.r_[np.arange(len(weights)), np.flatnonzero(is_two_way)]
        source, target = np.r_[source, target[is_two_way]], np.r_[target, source[is_two_way]]
        weights, attributes = weights[rows], None if attributes is None else attributes.iloc[rows]
    matrix = largest_of_repeats(source, target, weights, (len(nodes), len(nodes)))
    matrix = canonical(matrix if directed else symmetrize(matrix))
    known = by_edge(matrix, directed, source, target, weights, attributes)
    return LayerParts(matrix, nodes, directed, edge_attributes=known)


def numbered_link(
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    attributes: pd.DataFrame | None,
    shape: tuple[int, int],
    directed: bool,
) -> Link:
    matrix = canonical(largest_of_repeats(rows, columns, weights, shape))
    return Link(matrix, directed, by_edge(matrix, True, rows, columns, weights, attributes))


def from_edges(edges: Edges, directed: bool, nodes: Iterable[Hashable] | None) -> LayerParts:
    source, target, weights, attributes = edge_columns(edges)
    if {source.dtype.kind, target.dtype.kind} == {"i", "O"}:
        raise InputError(
            "one end of the edges is named by numbers and the other by text, as in "
            f"{_edge(source.iloc[0], target.iloc[0])}, so they never match. Use edges.astype(str)."
        )
    codes, names = pd.factorize(pd.concat([source, target], ignore_index=True), sort=True)
    names = pd.Index(np.asarray(names)) if isinstance(names, pd.CategoricalIndex) else names
    if nodes is not None:
        listed = pd.Index(list(nodes))
        require_unique(listed, "node names")
        ends, names = names, union([listed, names])
        codes = names.get_indexer(ends)[codes]
    if not len(names):
        raise InputError("there are no edges. Pass nodes= for a layer of isolated nodes.")
    rows, columns = codes.reshape(2, -1)
    is_two_way = None
    if directed and isinstance(edges, pd.DataFrame) and "directed" in edges:
        is_two_way = ~edges["directed"].to_numpy(bool)
    return numbered_layer(rows, columns, weights, attributes, names, directed, is_two_way)


def from_square(
    matrix: Table, nodes: Collection[Hashable] | None
) -> tuple[sparse.csr_array, pd.Index]:
    """A private copy of a square frame, array or sparse matrix, and its node names."""
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        raise InputError(f"an adjacency must be square and not empty; found the shape {shape}.")
    if isinstance(matrix, pd.DataFrame):
        nodes = matrix.index if nodes is None else nodes
        matrix = as_features(_columns_as_rows(matrix)).numbers()
    elif not sparse.issparse(matrix):
        matrix = as_features(matrix).numbers()
    names = pd.RangeIndex(shape[0]) if nodes is None else own_names(nodes)
    if len(names) != shape[0]:
        raise InputError(f"{len(names)} node names were given for {shape[0]} rows.")
    if sparse.issparse(matrix):
        adjacency = sparse.csr_array(matrix, dtype=float, copy=True)
    else:
        adjacency = from_dense(np.array(matrix, order="C"))
    if (entry := first_bad_weight(adjacency.data)) is not None:
        row = np.searchsorted(adjacency.indptr, entry, "right") - 1
        edge = _edge(names[row], names[adjacency.indices[entry]])
        raise InputError(f"{edge} has the weight {adjacency.data[entry]:g}. {WEIGHT_RULE}")
    return adjacency, names


def settle_direction(
    adjacency: sparse.csr_array, directed: bool | None
) -> tuple[sparse.csr_array, bool]:
    """Find whether a matrix is directed; one that is not becomes symmetric to the last digit."""
    if directed:
        return adjacency, True
    mirrored = adjacency.T.tocsr()
    difference = abs(adjacency - mirrored)
    if not difference.nnz:
        return adjacency, False
    if (difference - _SYMMETRY_TOLERANCE * adjacency.maximum(mirrored)).max() <= 0:
        return adjacency / 2 + mirrored / 2, False
    if directed is None:
        return adjacency, True
    raise InputError(
        f"directed=False needs a symmetric matrix, but two mirrored entries differ by "
        f"{difference.max():g}. Average it with its transpose, or pass directed=True."
    )


def canonical(adjacency: sparse.csr_array) -> sparse.csr_array:
    """The matrix in floats, sorted, and without repeated entries or stored zeros."""
    adjacency = sparse.csr_array(adjacency, dtype=float)
    if not adjacency.has_canonical_format:
        adjacency = adjacency.copy()
        adjacency.sum_duplicates()
    if not adjacency.data.all():
        adjacency = keep_entries(adjacency, adjacency.data != 0)
    return adjacency


def read_only(adjacency: sparse.csr_array) -> sparse.csr_array:
    """A read-only handle on a canonical matrix; rebinding its arrays harms no one else."""
    for array in (adjacency.data, adjacency.indices, adjacency.indptr):
        array.flags.writeable = False
    handle = sparse.csr_array(adjacency)
    handle.has_canonical_format = True
    return handle


def _columns_as_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its columns in the order of its rows."""
    require_unique(frame.index, "node names")
    if frame.columns.equals(frame.index):
        return frame
    require_unique(frame.columns, "column names")
    # A CSV reader makes numbers of row names, but never of the header.
    positions = frame.columns.astype(str).get_indexer(frame.index.astype(str))
    if (positions < 0).any():
        raise InputError(
            f"an adjacency needs the same names on rows and columns; no column is called "
            f"{preview(frame.index[positions < 0])}."
        )
    return frame.iloc[:, positions]


def first_bad_weight(weights: np.ndarray) -> int | None:
    is_good = (weights >= 0) & (weights < np.inf)
    return None if is_good.all() else int(is_good.argmin())


def _edge(source: Hashable, target: Hashable) -> str:
    return f"the edge from {quoted(source)} to {quoted(target)}"
