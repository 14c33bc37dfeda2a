"""A table whose first rows have been looked at, and whose body is still to be read."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from multiplexwalk.checks import preview
from multiplexwalk.errors import InputError
from multiplexwalk.io.cells import simplified, to_numbers
from multiplexwalk.io.options import Header, Reading, option
from multiplexwalk.io.probe import Row, Shape, column_names

# The layout is judged from this many rows, or from fewer if they are long.
HEAD_ROWS, FEWEST_HEAD_ROWS = 200, 8

type Positions = Sequence[int] | np.ndarray


class Body(NamedTuple):
    """`text` has a column for each position asked for, and line numbers as its index."""

    text: pd.DataFrame
    numbers: np.ndarray


class Sheet(ABC):
    """`header` has a name for each column, or ''. `top` is its row, and `head` those below."""

    def __init__(self, rows: list[Row], remarks: list[Row], delimiter: str, how: Reading) -> None:
        if not rows:
            raise InputError("the file holds no table: it is empty, or all comments.")
        self.rows, self.remarks, self.delimiter, self.how = rows, remarks, delimiter, how
        self.place_header(how.header)

    @abstractmethod
    def read(
        self, text: Sequence[int], numeric: Sequence[int] = (), *, ragged: bool = False
    ) -> Body:
        """The columns at `text` as trimmed text, and those at `numeric` as floats.

        With `ragged`, rows may have any number of cells.
        """

    @abstractmethod
    def probe(self, n_rows: int) -> None:
        """Have that many `rows`, if the file has."""

    def place_header(self, line: Header) -> None:
        shape = Shape(self.rows, self.delimiter)
        if line is None:
            self.top = shape.header(self.rows, self.remarks[-1] if self.remarks else None)
        elif line is False:
            self.top = self.rows[0]
        else:
            self.probe(line + FEWEST_HEAD_ROWS)
            every = self.rows if line is True else self.remarks + self.rows
            found = [row for row in every if row.last_line >= line]
            if not found:
                raise InputError(f"{option('header')} is {line}, and the file ends before that.")
            self.top = found[0]
        self.offset = self.top.last_line
        self.header = column_names(self.top.cells, self.head)
        if line is False:
            self.use_top_as_data()
        elif self.head and shape.is_subheading(self.head[0].cells):
            self._join_subheading(self.head[0].cells)

    def _join_subheading(self, cells: list[str]) -> None:
        """A merged heading stands above its first column only. A row of units adds nothing."""
        if any(below and not name for name, below in zip(self.header, cells, strict=False)):
            merged = (
                pd.Series(self.header, dtype=object)
                .mask(lambda names: names == "")
                .ffill()
                .fillna("")
            )
            self.header = [
                f"{wide} {below}".strip() if below else name
                for name, wide, below in zip(self.header, merged, cells, strict=False)
            ]
        self.skip(1)

    def use_top_as_data(self) -> None:
        self.offset = self.top.last_line - 1 - sum(cell.count("\n") for cell in self.top.cells)
        self.header = [""] * len(self.header)

    @property
    def head(self) -> list[Row]:
        return [row for row in self.rows if row.last_line > self.offset]

    @property
    def titles(self) -> list[str]:
        above = (row.cells for row in self.rows if row.last_line < self.top.last_line)
        return [" ".join(filter(None, cells)) for cells in above]

    def column(self, position: int) -> list[str]:
        """The first cells of a column."""
        return [row.cells[position] for row in self.head if position < len(row.cells)]

    def position(self, given: str | int, name: str) -> int:
        """The column that the option `name` gives by its heading, or by its number from 1."""
        for key in (str, simplified):
            found = [j for j, heading in enumerate(self.header) if key(heading) == key(str(given))]
            if len(found) == 1:
                return found[0]
        if str(given).isdecimal() and 0 < int(given) <= len(self.header):
            return int(given) - 1
        raise InputError(
            f"{option(name)} names the column {given!r}, and the columns are "
            f"{preview(self.header, 30)}. Give one of these, or its number."
        )

    def skip(self, n_rows: int) -> None:
        self.probe(len(self.rows) + n_rows)
        if skipped := self.head[:n_rows]:
            self.offset = skipped[-1].last_line

    def numbers(
        self, columns: list[pa.Array], numeric: Positions, ids: pa.Array, lines: np.ndarray
    ) -> np.ndarray:
        """Text, one column after another, as rows of floats. An error names the faulty cell."""

        def place(position: int) -> str:
            column, row = divmod(position, len(lines))
            name = self.header[numeric[column]] or int(numeric[column]) + 1
            return f"line {lines[row]}, row {ids[row].as_py()!r}, column {name!r}"

        cells = pa.chunked_array(columns, pa.string()).combine_chunks()
        values = to_numbers(cells, self.delimiter, self.how.decimal, place)
        return values.reshape(len(numeric), len(lines)).T
