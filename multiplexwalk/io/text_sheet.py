"""Delimited text, parsed by pyarrow a piece at a time so that it is never in memory whole."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from multiplexwalk.checks import counted
from multiplexwalk.errors import InputError
from multiplexwalk.io.cells import MISSING, decimal_mark
from multiplexwalk.io.options import Reading
from multiplexwalk.io.probe import REMARK, Row, find_delimiter, is_remark, may_be_id, split_rows
from multiplexwalk.io.sheet import FEWEST_HEAD_ROWS, HEAD_ROWS, Body, Sheet
from multiplexwalk.io.source import read_lines
from multiplexwalk.io.wide_rows import wide_rows
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.threads import ThreadPool, thread_count

MAX_COLUMNS, MAX_PREAMBLE = 2_000_000, 100_000
_HEAD_CHARACTERS, _PIECE = 2**16, 2**21
# From this many columns of numbers, rows are parsed as one long column.
_WIDE = 1000
# Otherwise each column has a cost in each piece, which therefore has about this many rows.
_PIECE_ROWS = 256
_MAX_THREADS = 4
_HEADROOM = 2**28
_ADVICE = "Keep fewer rows or columns in the file."


class _Piece(NamedTuple):
    lines: np.ndarray
    text: list[pa.Array]
    numbers: np.ndarray


class TextSheet(Sheet):
    def __init__(self, stream: IO[str], how: Reading) -> None:
        self._stream, self.lines, self._n_rows, self._size = stream, list[str](), 0, 0
        self._read_head(FEWEST_HEAD_ROWS)
        self._read_head(HEAD_ROWS, _HEAD_CHARACTERS)
        self.delimiter = find_delimiter(self.lines)
        if any(line.count(self.delimiter) >= MAX_COLUMNS for line in self.lines):
            raise InputError(f"it has over {MAX_COLUMNS:,} columns. Is it the right file?")
        remarks = []
        for number, line in enumerate(self.lines):
            if line.strip() and not is_remark(line):
                break
            if line.startswith("#"):
                rows = split_rows([line.lstrip("# ")], self.delimiter)
                remarks += [Row(number + 1, row.cells) for row in rows]
            self.lines[number] = "\n"
        super().__init__(self._split(), remarks, self.delimiter, how)

    def _read_head(self, n_rows: int, size: float = np.inf) -> None:
        while self._n_rows < n_rows and self._size < size and (text := read_lines(self._stream)):
            self.lines += io.StringIO(text).readlines()
            if text.strip() and not is_remark(text):
                self._n_rows, self._size = self._n_rows + 1, self._size + len(text)
            if len(self.lines) > MAX_PREAMBLE:
                raise InputError(f"its first {MAX_PREAMBLE:,} lines hold no table.")

    def _split(self) -> list[Row]:
        kept = ("\n" if is_remark(line) and not may_be_id(line) else line for line in self.lines)
        return list(split_rows(kept, self.delimiter))

    def probe(self, n_rows: int) -> None:
        self._read_head(n_rows)
        self.rows = self._split()

    def read(
        self, text: Sequence[int], numeric: Sequence[int] = (), *, ragged: bool = False
    ) -> Body:
        probed = (cell for j in numeric[:20] for cell in self.column(j))
        mark = self.how.decimal or decimal_mark(probed, self.delimiter)
        point = mark or ("," if self.delimiter == ";" else ".")
        # pyarrow sets up each spelling anew for each column, so it gets only those in sight.
        seen = {cell for row in self.head for cell in row.cells[:1000]}
        self._nulls = sorted({"", "NA"} | {cell for cell in seen if cell.casefold() in MISSING})
        parse = partial(self._parse, list(text), np.array(numeric, int), point, ragged)
        n_rows = FEWEST_HEAD_ROWS if len(numeric) >= _WIDE else _PIECE_ROWS
        # A bytearray grows in place, so the numbers are never held twice.
        numbers, lines, columns = bytearray(), [np.empty(0, int)], []
        n_cells = unchecked = 0
        with ThreadPool(min(thread_count(None), _MAX_THREADS)) as pool:
            for piece in filter(None, pool.map(parse, self._pieces(n_rows))):
                numbers += piece.numbers.ravel().data
                lines.append(piece.lines)
                columns.append(piece.text)
                n_cells += len(piece.lines) * len(text)
                unchecked += piece.numbers.nbytes + sum(cells.nbytes for cells in piece.text)
                if unchecked > _HEADROOM // 16:  # asking takes milliseconds
                    require_memory(_HEADROOM + 80 * n_cells, "reading on", _ADVICE)
                    unchecked = 0
        cells = [pa.chunked_array([c[j] for c in columns], pa.string()) for j in range(len(text))]
        frame = pa.table(cells, names=list(map(str, text))).to_pandas(use_threads=False)
        frame.columns, frame.index = pd.Index(text), pd.Index(np.concatenate(lines))
        return Body(frame, np.frombuffer(numbers).reshape(len(frame), len(numeric)))

    def _pieces(self, n_rows: int) -> Iterator[tuple[str, int]]:
        """Whole rows, with the number of lines above them."""
        size = min(max(_PIECE, 8 * n_rows * len(self.header)), 2**30)
        more = partial(read_lines, self._stream, size)
        offset = self.offset
        for text in chain(["".join(self.lines[offset:]) + more()], iter(more, "")):
            yield text, offset
            offset += text.count("\n")

    def _parse(
        self, text: list[int], numeric: np.ndarray, point: str, ragged: bool, piece: tuple[str, int]
    ) -> _Piece | None:
        data = self._tidied(piece[0]).encode()
        if not data.endswith(b"\n"):
            data += b"\n"
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        lines = piece[1] + 1 + np.flatnonzero(np.diff(ends, prepend=-1) > 1)
        if not len(lines):
            return None
        require_memory(16 * len(lines) * (len(text) + len(numeric)), "this table", _ADVICE)
        is_wide = len(numeric) >= _WIDE
        if is_wide and (rows := wide_rows(data, ends, self.delimiter, len(self.header))):
            numbers = rows.floats(numeric, self._nulls, point)
            columns = [rows.by_column([j]) for j in text]
            columns += [rows.by_column(numeric)] if numbers is None else []
        else:
            columns, numbers = self._columns(data, text, numeric.tolist(), point, lines, ragged)
        lines = lines[: len(columns[0])]
        self._require_closed_quotes(columns[: len(text)] if b'"' in data else [], lines)
        if numbers is None:
            numbers = self.numbers(columns[len(text) :], numeric, columns[0], lines)
        is_empty = pc.equal(columns[0], "").to_numpy(zero_copy_only=False)
        if not is_empty.any():
            return _Piece(lines, columns[: len(text)], numbers)
        for column in columns[1 : len(text)]:
            is_empty &= pc.equal(column, "").to_numpy(zero_copy_only=False)
        kept = ~(is_empty & np.isnan(numbers).all(axis=1))
        return _Piece(lines[kept], [c.filter(kept) for c in columns[: len(text)]], numbers[kept])

    def _columns(
        self,
        data: bytes,
        text: list[int],
        numeric: list[int],
        point: str,
        lines: np.ndarray,
        ragged: bool,
    ) -> tuple[list[pa.Array], np.ndarray | None]:
        """The trimmed text and the numbers. If those are not plain, they follow as more text."""
        try:
            table = self._table(data, text, numeric, point)
            floats = table.select(range(len(text), table.num_columns))
            numbers = floats.to_tensor(null_to_nan=True).to_numpy() if numeric else None
        except pa.ArrowInvalid:  # a row of another length, or a cell that is no plain number
            table = self._fitted_table(data, text + numeric, lines, bool(numeric), ragged)
            numbers = None
        n_text = table.num_columns if numbers is None else len(text)
        return [pc.utf8_trim_whitespace(table.column(j)) for j in range(n_text)], numbers

    def _tidied(self, text: str) -> str:
        """Without comments, and the spaces that pyarrow would take for cells or parts of them."""
        mark = self.delimiter

        def unless_row(line: re.Match[str]) -> str:
            has_values = mark in line[0].rstrip(mark) and line[0].count(mark) + 1 >= len(
                self.header
            )
            return line[0] if has_values and may_be_id(line[0]) else ""

        if any(sign in text for sign in "#!`"):
            text = re.sub(f"(?m)^{REMARK}.*", unless_row, text)
        if mark != " ":
            return re.sub(f'[{mark}] +"', f'{mark}"', text) if '"' in text else text
        if "  " in text or " \n" in text or "\n " in f"\n{text}":
            return re.sub(r'(?m)("[^"]*")|^ +| +$| (?= )', r"\1", text)
        return text

    def _table(
        self, data: bytes, text: list[int], numeric: list[int], point: str = ".", **parsing: object
    ) -> pa.RecordBatch:
        types = {str(j): pa.string() for j in text} | {str(j): pa.float64() for j in numeric}
        names = list(map(str, range(len(self.header))))
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True, **parsing),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=self._nulls,
                decimal_point=point,
                check_utf8=False,
            ),
        )
        return pa.record_batch([c.combine_chunks() for c in table.columns], schema=table.schema)

    def _fitted_table(
        self, data: bytes, wanted: list[int], lines: np.ndarray, is_matrix: bool, ragged: bool
    ) -> pa.RecordBatch:
        """All as text. Rows that differ only in empty cells at their end are made to fit."""
        width, odd = len(self.header), dict[int, list[str]]()
        faults: list[str] = []
        # Editors trim the tabs that end a line. In a matrix, a short row is more likely cut off.
        may_be_short = self.delimiter == "\t" and not is_matrix

        def fit(row: csv.InvalidRow) -> str:
            cells = next(split_rows([row.text], self.delimiter), Row(0, [])).cells
            odd[row.number - 1] = cells + [""] * (width - len(cells))
            is_short = cells and any(self.header[len(cells) :]) and not may_be_short
            if "\n" in row.text.rstrip():
                faults.append(_open_quote(lines[row.number - 1]))
            elif not ragged and (is_short or any(cells[width:])):
                faults.append(
                    f"line {lines[row.number - 1]} (starting {cells[0][:40]!r}) has "
                    f"{counted(len(cells), 'field')} where the table has {width:,}. Mend or remove "
                    "the line, or download the file again if it was cut short."
                )
            return "error" if faults else "skip"

        try:
            table = self._table(data, wanted, [], invalid_row_handler=fit)
        except pa.ArrowInvalid as error:
            raise InputError(faults[0] if faults else _open_quote(lines[0])) from error
        if not odd:
            return table
        places = np.r_[np.delete(np.arange(len(table) + len(odd)), list(odd)), list(odd)]
        columns = [
            pa.concat_arrays([column, pa.array([cells[j] for cells in odd.values()])])
            for j, column in zip(wanted, table.columns, strict=True)
        ]
        return pa.record_batch(columns, schema=table.schema).take(places.argsort())

    def _require_closed_quotes(self, columns: list[pa.Array], lines: np.ndarray) -> None:
        """A cell that holds a line end and a whole row of separators has swallowed that row."""
        for column in columns:
            is_long = pc.greater_equal(
                pc.count_substring(column, self.delimiter), len(self.header) - 1
            )
            row = pc.index(pc.and_(is_long, pc.match_substring(column, "\n")), True).as_py()
            if row >= 0 and len(self.header) > 1:
                raise InputError(_open_quote(lines[row]))


def _open_quote(line: int) -> str:
    return f'a quote (") opens near line {line} and does not close. Remove it.'
