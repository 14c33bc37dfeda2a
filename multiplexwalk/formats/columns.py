"""The columns of a node or an edge table, gathered from the parts of a graph."""

from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.formats import exact
from multiplexwalk.formats.cells import plain
from multiplexwalk.formats.graph_tables import SPARE_STRUCTURE, distinct

# Names that Cytoscape or cytoscape.js gives a meaning of its own.
_CYTOSCAPE = ("id", "shared name", "SUID", "selected")
NODE_RESERVED = (*_CYTOSCAPE, "parent", SPARE_STRUCTURE)
# The columns that say what an edge is, and are no attributes.
EDGE_STRUCTURE = ("source", "target", "weight", "interaction", "layer", "directed")
EDGE_RESERVED = (*_CYTOSCAPE, "name", "shared interaction", *EDGE_STRUCTURE)


class Columns:
    """Parts share a column of the same name, unless they disagree about some row."""

    def __init__(self, n_rows: int, reserved: tuple[str, ...]) -> None:
        self._n_rows, self._reserved = n_rows, reserved
        self._cells: list[np.ndarray] = []
        self._is_set: list[np.ndarray] = []
        self._headers: list[str] = []
        self._shared: dict[str, int] = {}
        self._pending: list[tuple[dict[str, Any], pd.Series | pd.Index, np.ndarray, int]] = []

    def add_structural(self, header: str, values: np.ndarray) -> None:
        """A column that says what each row is. No attribute may take its name."""
        self._cells[self._new(header)][:] = values

    def add(self, column: pd.Series | pd.Index, copies: np.ndarray, owner: str) -> dict[str, Any]:
        """Put `column` at each array of rows in `copies`, where -1 is no row.

        Returns its description, which is filled in by `table`.
        """
        header = str(column.name)
        rows = copies[copies >= 0]
        values = column.to_numpy(object, na_value=None)[np.nonzero(copies >= 0)[1]]
        if header not in self._shared:
            self._shared[header] = self._new(header)
        number = self._shared[header]
        overlap = self._is_set[number][rows]
        if not np.array_equal(self._cells[number][rows[overlap]], values[overlap]):
            number = self._new(f"{header} ({owner})")
        self._cells[number][rows], self._is_set[number][rows] = values, True
        return self._describe_later(column, copies.max(axis=0), number)

    def describe_names(self, names: pd.Index, rows: np.ndarray) -> dict[str, Any]:
        return self._describe_later(names, rows, self._headers.index("name"))

    def table(self) -> pd.DataFrame:
        headers = distinct([*self._reserved, *self._headers], str.casefold)[len(self._reserved) :]
        columns = [plain(pd.Series(cells, dtype=object)) for cells in self._cells]
        for about, column, rows, number in self._pending:
            about |= exact.describe(column, columns[number].iloc[rows])
            about["column"] = headers[number]
        return pd.DataFrame(dict(zip(headers, columns, strict=True)))

    def _new(self, header: str) -> int:
        self._headers.append(header)
        self._cells.append(np.full(self._n_rows, None, dtype=object))
        self._is_set.append(np.zeros(self._n_rows, dtype=bool))
        return len(self._headers) - 1

    def _describe_later(
        self, column: pd.Series | pd.Index, rows: np.ndarray, number: int
    ) -> dict[str, Any]:
        # A column's type and header are known only when every part has been added.
        about: dict[str, Any] = {}
        self._pending.append((about, column, rows, number))
        return about
