"""Finding the table in a text file: its separator, its header, and where its rows begin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, NamedTuple

from multiplexwalk.errors import InputError
from multiplexwalk.io.cells import MISSING, is_word, simplified, word_share
from multiplexwalk.io.lines import chunks, completed, next_line
from multiplexwalk.io.vocabulary import KNOWN

# The layout is judged from the first lines: this many, or fewer if they are long.
_HEAD_LINES, _FEWEST_HEAD_LINES, _HEAD_CHARACTERS = 200, 8, 2**16
_PROBED_COLUMNS = 40
_ID_HEADINGS = {"id", "gene", "probe", "feature", "sample", "patient", "source"}
_REMARK = re.compile(r'\ufeff?"?(#|!(?i:series|sample|platform)|```|sep=.$)')


class Row(NamedTuple):
    last_line: int
    cells: list[str]


@dataclass
class Sheet:
    """A table whose first rows have been looked at, and whose body is still to be read."""

    delimiter: str
    # The names, one for each column; '' where the file gives none.
    header: list[str]
    # The header as the file has it. Without a header, this is the first row of data.
    top: Row
    head: list[Row]
    lines: list[str]
    stream: IO[str]
    # The number of lines above the first row of data.
    offset: int

    @property
    def preamble(self) -> list[str]:
        """The lines with any text above the header."""
        above = (line.strip(f"\ufeff\n\t {self.delimiter}") for line in self.lines)
        return [line for line in islice(above, self.top.last_line - 1) if line]

    def column(self, position: int) -> list[str]:
        """The first cells of a column."""
        return [row.cells[position] for row in self.head if position < len(row.cells)]

    def skip(self, n_rows: int) -> None:
        if skipped := self.head[:n_rows]:
            self.offset, self.head = skipped[-1].last_line, self.head[n_rows:]

    def body(self) -> Iterator[str]:
        return filter(None, chain(["".join(self.lines[self.offset :])], chunks(self.stream)))


def is_remark(line: str) -> bool:
    """Whether a line is a comment, GEO's metadata, a code fence or Excel's `sep=` hint."""
    return bool(_REMARK.match(line))


def may_be_id(remark: str) -> bool:
    """Below the top of a file, `#12` may name a sample, unlike `# 12`."""
    return bool(re.match(r'"?#[^\s#]', remark))


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, with trimmed cells. A run of spaces is one separator."""
    if delimiter == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        trimmed = list(map(str.strip, cells))
        if any(trimmed):
            yield Row(reader.line_num, trimmed)


def find_delimiter(lines: list[str]) -> str:
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines if line.strip() and not is_remark(line)]
    counts = Counter({mark: sum(mark in line for line in bare) for mark in "\t;, |"})
    common = [mark for mark, count in counts.items() if count and 3 * count >= len(bare)]
    if common[:2] == [",", " "] and not any(re.search(r"\D,|,\D", line) for line in bare):
        return " "  # the commas are all decimal
    if common[:2] == [";", ","]:  # either decimal commas, or lists inside comma-separated cells
        sniffer = csv.Sniffer()
        sniffer.preferred = [";"]
        try:
            return sniffer.sniff("\n".join(line.strip() for line in bare[:20]), ";,").delimiter
        except csv.Error:
            return max(";,", key=counts.__getitem__)
    return common[0] if common else "\t"


def find_table(stream: IO[str]) -> Sheet:
    lines = _first_lines(stream)
    delimiter = find_delimiter(lines)
    first = next((i for i, line in enumerate(lines) if line.strip() and not is_remark(line)), None)
    if first is None:
        raise InputError("the file holds no table: it is empty, or all comments. Check the export.")
    kept = [
        "\n" if i < first or (is_remark(line) and not may_be_id(line)) else line
        for i, line in enumerate(lines)
    ]
    rows = list(split_rows(kept, delimiter))
    if not rows:
        raise InputError("the file holds only empty cells. Check the export.")
    shape = _Shape(rows, delimiter)
    commented = _commented_header(lines[:first], delimiter)
    if commented and shape.is_data(rows[0].cells) and shape.may_name(commented.cells):
        top, head = commented, rows
    else:
        top, *head = rows[shape.header_position(rows) :]
    sheet = Sheet(delimiter, _names(top.cells, head), top, head, lines, stream, top.last_line)
    if head and shape.is_units(head[0].cells):
        sheet.skip(1)
    return sheet


def _first_lines(stream: IO[str]) -> list[str]:
    lines, n_rows, size = [], 0, 0
    while n_rows < _HEAD_LINES and (size < _HEAD_CHARACTERS or n_rows < _FEWEST_HEAD_LINES):
        if not (line := next_line(stream)):
            break
        lines.append(line)
        if line.strip() and not is_remark(line):
            n_rows, size = n_rows + 1, size + len(line)
    return io.StringIO(completed("".join(lines), stream).removeprefix("\ufeff")).readlines()


def _commented_header(remarks: list[str], delimiter: str) -> Row | None:
    """The last comment above the table, which is the header in STRING's and BioGRID's files."""
    if not remarks or not remarks[-1].startswith("#"):
        return None
    row = next(split_rows([remarks[-1].lstrip("# ")], delimiter), None)
    return row and Row(len(remarks), row.cells)


def _usual_length(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _n_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


class _Shape:
    """What the rows of data look like, by which to tell titles and headers from them."""

    def __init__(self, rows: list[Row], delimiter: str) -> None:
        self.spaced = delimiter == " "
        self.width = _usual_length([row for row in rows if len(row.cells) > 1] or rows)
        data = [row.cells for row in rows if len(row.cells) == self.width]
        self.n_filled = max(map(_n_filled, data))
        probed = range(min(self.width, _PROBED_COLUMNS))
        late = data[len(data) // 2 :]
        self.numeric = [j for j in probed if word_share(cells[j] for cells in late) < 0.5]

    def is_title(self, cells: list[str]) -> bool:
        if self.spaced and len(cells) not in (self.width - 1, self.width):
            return True
        if self.width == 2 and cells[0] == "":  # a blank corner, and one name
            return False
        return 2 * _n_filled(cells) <= self.n_filled

    def is_data(self, cells: list[str]) -> bool:
        if len(cells) != self.width or self.is_title(cells) or self._has_known_names(cells):
            return False
        values = [cells[j] for j in self.numeric]
        return not any(map(is_word, values)) and (any(values) or _n_filled(cells) == self.n_filled)

    def is_header(self, cells: list[str]) -> bool:
        if len(cells) not in (self.width - 1, self.width) or self.is_title(cells):
            return False
        over_numbers = [cells[j - self.width] for j in self.numeric if j > 0]
        return self._has_known_names(cells) or (
            bool(over_numbers) and all(map(is_word, over_numbers))
        )

    def may_name(self, cells: list[str]) -> bool:
        """Whether a comment is the header. Between spaces, any sentence may be of that width."""
        known = [simplified(cell) in KNOWN for cell in cells[:2]]
        if len(cells) != self.width or self.is_title(cells):
            return False
        return all(known) if self.spaced else known[0] or self.is_header(cells)

    def is_units(self, cells: list[str]) -> bool:
        """Whether a row has no id and no number, as a row of units under the header has."""
        if len(cells) != self.width or not self.numeric or cells[0]:
            return False
        return all(
            cell.casefold() in MISSING or (j in self.numeric and is_word(cell))
            for j, cell in enumerate(cells)
        )

    def header_position(self, rows: list[Row]) -> int:
        """The first row that is no title, unless a fuller header follows it before any data."""
        for position, (_, cells) in enumerate(rows[:5]):
            if [cell.casefold() for cell in cells[:2]] == ["source", "target"]:
                return position
        best = next((i for i, row in enumerate(rows) if not self.is_title(row.cells)), 0)
        for position, (_, cells) in enumerate(rows[best:], best):
            if self.is_data(cells):
                break
            fuller = self._n_names(cells) > self._n_names(rows[best].cells)
            if self.is_header(cells) and (fuller or (self.spaced and self.numeric)):
                best = position
        return best

    def _n_names(self, cells: list[str]) -> int:
        return _n_filled(cells[1 - self.width :]) + (len(cells) == self.width)

    @staticmethod
    def _has_known_names(cells: list[str]) -> bool:
        return sum(simplified(cell) in KNOWN for cell in cells[:_PROBED_COLUMNS]) >= 2


def _names(top: list[str], head: list[Row]) -> list[str]:
    width = _usual_length(head) if head else len(top)
    if width == len(top) + 1 and any(row.cells[-1] for row in head if len(row.cells) == width):
        # R's write.table gives the row names no name. A header that does name them lacks another.
        ids, following = ([row.cells[j] for row in head if len(row.cells) > 1] for j in (0, 1))
        names_ids = simplified(top[0]) in _ID_HEADINGS and word_share(following) < word_share(ids)
        return [*top, ""] if names_ids else ["", *top]
    n_named = max(j for j, name in enumerate(top) if name) + 1
    return (top + [""] * width)[: max(n_named, width)]
