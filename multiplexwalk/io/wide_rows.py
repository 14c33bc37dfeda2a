"""Rows of thousands of cells, parsed as one long column: pyarrow has a cost for each column."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from multiplexwalk.io.sheet import Positions

_LINE_END, _QUOTE = b'\n"'


class WideRows(NamedTuple):
    """All cells as text, and the place among them at which each row starts."""

    cells: pa.Array
    starts: np.ndarray

    def by_column(self, columns: Positions) -> pa.Array:
        """The trimmed cells of the columns, one column after another."""
        return pc.utf8_trim_whitespace(self.cells.take(np.add.outer(columns, self.starts).ravel()))

    def floats(self, columns: np.ndarray, nulls: list[str], point: str) -> np.ndarray | None:
        """The columns as rows of floats, or None if a cell is no plain number."""
        places = np.add.outer(self.starts, columns)
        is_null = pc.is_in(self.cells, pa.array(nulls)).to_numpy(zero_copy_only=False)
        cells = self.cells.take(pa.array(places.ravel(), mask=is_null[places.ravel()]))
        if point == ",":  # beside decimal commas, a number with a point is not a plain one
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        try:
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False).reshape(places.shape)
        except pa.ArrowInvalid:
            return None


def wide_rows(data: bytes, ends: np.ndarray, delimiter: str, width: int) -> WideRows | None:
    """None unless each of the lines, which stop at `ends`, is empty or has `width` cells."""
    text = np.frombuffer(data, np.uint8).copy()
    marks = np.flatnonzero(text == ord(delimiter))
    if _QUOTE in data:
        marks = marks[np.flatnonzero(text == _QUOTE).searchsorted(marks) % 2 == 0]
    n_cells = np.diff(marks.searchsorted(ends), prepend=0) + 1
    is_row = np.diff(ends, prepend=-1) > 1
    if (n_cells[is_row] != width).any():
        return None
    text[marks] = _LINE_END
    try:
        (cells,) = csv.read_csv(
            pa.BufferReader(text.data),
            csv.ReadOptions(column_names=["cell"], use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            csv.ConvertOptions(column_types={"cell": pa.string()}, check_utf8=False),
        ).columns
    except pa.ArrowInvalid:  # a quote in the middle of a cell has hidden a separator
        return None
    if len(cells) != n_cells.sum():
        return None
    return WideRows(cells.combine_chunks(), (n_cells.cumsum() - n_cells)[is_row])
