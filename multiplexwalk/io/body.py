"""Reading the rows of a sheet, piece by piece so that the text is never in memory all at once.

pyarrow parses each piece. A piece with anything unusual in it (a comment, an empty row, an odd
number) goes through the csv module instead, which can say on which line a fault stands.
"""

import csv
import io
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from multiplexwalk.checks import counted, require_memory
from multiplexwalk.errors import InputError
from multiplexwalk.io.cells import MISSING, decimal_mark, to_numbers
from multiplexwalk.io.sheet import Sheet, is_remark, may_be_id, split_rows

# Each spelling of missing slows pyarrow down, so a longer list is tried only if a shorter fails.
_NULL_LISTS: tuple[list[str], ...] = (
    [],
    ["", "NA"],
    sorted({form(word) for word in MISSING for form in (str.lower, str.upper, str.title)}),
)
# Beyond this many columns, pyarrow spends longer on setting them up than on parsing.
_WIDE = 2000
_MAX_THREADS = 4
_HEADROOM = 2**28


class Body(NamedTuple):
    """`text` has a column for each position asked for, and line numbers as its index."""

    text: pd.DataFrame
    numbers: np.ndarray


class _Block(NamedTuple):
    lines: np.ndarray
    text: list[pa.Array]
    numbers: np.ndarray


def read_body(sheet: Sheet, text: Sequence[int], numeric: Sequence[int] = ()) -> Body:
    """Read the columns at the positions `text` as trimmed text and those at `numeric` as floats."""
    # A bytearray grows in place, so the numbers are never held twice.
    numbers, lines, columns = bytearray(), [], []
    for count, block in enumerate(_blocks(_Parser(sheet, text, numeric)), 1):
        numbers += block.numbers.ravel().data
        lines.append(block.lines)
        columns.append(block.text)
        if count % 16 == 0:
            require_memory(_HEADROOM, "reading on", "Keep fewer rows or columns in the file.")
    if not sum(map(len, lines)):
        return Body(pd.DataFrame(columns=list(text), dtype=str), np.empty((0, len(numeric))))
    arrays = [pa.chunked_array(pieces) for pieces in zip(*columns, strict=True)]
    frame = pa.table(arrays, names=list(map(str, text))).to_pandas(use_threads=False)
    frame.columns, frame.index = pd.Index(text), pd.Index(np.concatenate(lines))
    return Body(frame, np.frombuffer(numbers).reshape(len(frame), len(numeric)))


def _blocks(parser: "_Parser") -> Iterator[_Block]:
    n_threads = min(pa.cpu_count(), _MAX_THREADS)
    offset = parser.sheet.offset
    pending: deque[Future[_Block]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        for chunk in parser.sheet.body():
            data = chunk.encode() if chunk.endswith("\n") else f"{chunk}\n".encode()
            n_lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            pending.append(pool.submit(parser.parse, data, offset, n_lines))
            offset += n_lines
            if len(pending) > n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class _Parser:
    def __init__(self, sheet: Sheet, text: Sequence[int], numeric: Sequence[int]) -> None:
        self.sheet, self.text, self.numeric = sheet, list(text), list(numeric)
        self.width = len(sheet.header)
        probed = (cell for j in self.numeric[:20] for cell in sheet.column(j))
        self.mark = decimal_mark(probed, sheet.delimiter)
        self.is_wide = self.width > _WIDE and self.numeric == list(range(len(text), self.width))
        types = {"0": pa.float64()}
        if not self.is_wide:
            types = {str(j): pa.string() for j in text} | {str(j): pa.float64() for j in numeric}
        self.names = ["0"] if self.is_wide else list(map(str, range(self.width)))
        self.conversions = [
            arrow_csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=spellings,
                decimal_point=self.mark or ("," if sheet.delimiter == ";" else "."),
                check_utf8=False,
            )
            for spellings in _NULL_LISTS
        ]
        self.first_conversion = 0

    def parse(self, data: bytes, offset: int, n_lines: int) -> _Block:
        try:
            text, numbers = self._wide_rows(data) if self.is_wide else self._rows(data)
        except ValueError:
            return self._carefully(data, offset)
        text = [pc.utf8_trim_whitespace(column) for column in text]
        # An empty row, a comment with separators in it, or a quote that swallowed lines.
        doubtful = pc.any(pc.match_substring_regex(text[0], r"^(#|$)")).as_py()
        if doubtful and numbers.size:
            doubtful = np.isnan(numbers).all(axis=1).any()
        if doubtful or len(text[0]) != n_lines:
            return self._carefully(data, offset)
        return _Block(np.arange(offset + 1, offset + 1 + n_lines), text, numbers)

    def _arrow(self, data: bytes) -> pa.Table:
        reading = arrow_csv.ReadOptions(
            column_names=self.names, use_threads=False, block_size=len(data) + 1
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=self.sheet.delimiter,
            quote_char='"' if b'"' in data else False,
            ignore_empty_lines=False,
        )
        for level in range(self.first_conversion, len(self.conversions)):
            with suppress(pa.ArrowInvalid):
                source = pa.BufferReader(data)
                table = arrow_csv.read_csv(source, reading, parsing, self.conversions[level])
                self.first_conversion = level
                return table
        raise ValueError("not plain rows of numbers")

    def _rows(self, data: bytes) -> tuple[list[pa.Array], np.ndarray]:
        if b' "' in data and self.sheet.delimiter != " ":
            raise ValueError("pyarrow would keep quotes that follow a space")
        (batch,) = self._arrow(data).combine_chunks().to_batches()
        n_text = len(self.text)
        text = [batch.column(j) for j in range(n_text)]
        if not self.numeric:
            return text, np.empty((len(batch), 0))
        floats = batch.select(range(n_text, batch.num_columns))
        return text, np.ascontiguousarray(
            floats.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        )

    def _wide_rows(self, data: bytes) -> tuple[list[pa.Array], np.ndarray]:
        """Hand pyarrow the numbers of all rows as one long column."""
        delimiter = self.sheet.delimiter.encode()
        rows = [line.split(delimiter, len(self.text)) for line in data.splitlines()]
        if any(row[-1].count(delimiter) != len(self.numeric) - 1 for row in rows):
            raise ValueError("rows differ in length")
        *labels, values = zip(*rows, strict=True)
        column = self._arrow(b"\n".join([*values, b""]).replace(delimiter, b"\n")).column(0)
        if any(b'"' in cell.strip(b'"') for cells in labels for cell in cells):
            raise ValueError("a name has a quote inside it")
        text = [pa.array([cell.strip(b'"').decode() for cell in cells]) for cells in labels]
        return text, column.to_numpy().reshape(len(rows), len(self.numeric))

    def _carefully(self, data: bytes, offset: int) -> _Block:
        lines, rows, last = [], [], 0
        try:
            source = (
                "\n" if self._is_comment(line) else line for line in io.StringIO(data.decode())
            )
            for last, cells in split_rows(source, self.sheet.delimiter):
                lines.append(offset + last)
                rows.append(self._fitted(cells, offset + last))
        except csv.Error as error:
            raise InputError(_open_quote(offset + last + 1)) from error

        def place(position: int) -> str:
            row, column = divmod(position, len(self.numeric))
            name = self.sheet.header[self.numeric[column]]
            return f"line {lines[row]}, row {rows[row][self.text[0]]!r}, column {name!r}"

        flat = pa.array([row[j] for row in rows for j in self.numeric], pa.string())
        numbers = to_numbers(flat, self.sheet.delimiter, place, self.mark)
        text = [pa.array([row[j] for row in rows], pa.string()) for j in self.text]
        return _Block(np.array(lines, dtype=int), text, numbers)

    def _is_comment(self, line: str) -> bool:
        """`#12` with a full row of values after it is an id."""
        is_row = self.sheet.delimiter in line.rstrip(f"\n{self.sheet.delimiter}")
        return is_remark(line) and not (is_row and may_be_id(line))

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        for cell in cells:
            if "\n" in cell and cell.count(self.sheet.delimiter) >= self.width - 1 > 0:
                raise InputError(_open_quote(line - cell.count("\n")))
        # Editors trim the tabs that end a line. In a matrix, a short row is more likely cut off.
        is_trimmed = self.sheet.delimiter == "\t" and not self.numeric
        is_short = any(self.sheet.header[len(cells) :]) and not is_trimmed
        if is_short or any(cells[self.width :]):
            raise InputError(
                f"line {line} (starting {cells[0][:40]!r}) has {counted(len(cells), 'field')} "
                f"where the table has {self.width:,}. Mend or remove the line, or download the "
                "file again if it was cut short."
            )
        return cells + [""] * (self.width - len(cells))


def _open_quote(line: int) -> str:
    return f'a quote (") opens near line {line} and does not close. Remove it.'
