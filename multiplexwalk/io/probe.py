"""What a file's first rows show: its separator, and which row is its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from multiplexwalk.io.cells import MISSING, is_word, simplified, word_share
from multiplexwalk.io.vocabulary import KNOWN

_PROBED_COLUMNS = 40
_ID_HEADINGS = {"id", "gene", "probe", "feature", "sample", "patient", "source"}
# A comment, GEO's metadata, a code fence or Excel's hint of the separator.
REMARK = r'"?(?:#|!(?i:series|sample|platform)|```|sep=.$)'
_REMARK = re.compile(REMARK)


class Row(NamedTuple):
    last_line: int
    cells: list[str]


def is_remark(line: str) -> bool:
    return bool(_REMARK.match(line))


def may_be_id(remark: str) -> bool:
    """Below the top of a file, `#12` may name a sample, unlike `# 12` or QIIME's `#q2:types`."""
    return bool(re.match(r'"?#(?!q2:)[^\s#]', remark))


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, with trimmed cells. A run of spaces is one separator."""
    if delimiter == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(trimmed := list(map(str.strip, cells))):
            yield Row(reader.line_num, trimmed)


def find_delimiter(lines: list[str]) -> str:
    """The first of the usual separators that a third of the lines have."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines if line.strip() and not is_remark(line)]
    common = [mark for mark in "\t;, |" if 3 * sum(mark in line for line in bare) >= len(bare)]
    if common[:2] == [",", " "] and not any(re.search(r"\D,|,\D", line) for line in bare):
        return " "  # the commas are all decimal
    if common[:2] == [";", ","]:  # the one that gives more lines the same length
        lengths = {m: Counter(line.count(m) for line in bare if m in line) for m in ";,"}
        return max(lengths, key=lambda mark: max(lengths[mark].values(), default=0))
    return common[0] if common else "\t"


def column_names(top: list[str], head: list[Row]) -> list[str]:
    """A name for each column of the rows below `top`; '' where it gives none."""
    width = _usual_length(head) if head else len(top)
    n_used = max((_n_used(row.cells) for row in head if len(row.cells) == width), default=0)
    if width == len(top) + 1 and n_used > _n_used(top):
        # R's write.table gives the row names no name. A header that does name them lacks another.
        ids, following = ([row.cells[j] for row in head if len(row.cells) > 1] for j in (0, 1))
        names_ids = simplified(top[0]) in _ID_HEADINGS and word_share(following) < word_share(ids)
        return [*top, ""] if names_ids else ["", *top]
    return (top + [""] * width)[: max(_n_used(top), width)]


def _usual_length(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _n_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _n_used(cells: list[str]) -> int:
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1]), 0)


class Shape:
    """What the rows of data look like, by which to tell titles and headers from them."""

    def __init__(self, rows: list[Row], delimiter: str) -> None:
        self.spaced = delimiter == " "
        self.width = _usual_length([row for row in rows if len(row.cells) > 1] or rows)
        data = [row.cells for row in rows if len(row.cells) == self.width]
        self.n_filled = max(map(_n_filled, data))
        probed = range(min(self.width, _PROBED_COLUMNS))
        late = data[len(data) // 2 :]
        self.numeric = [j for j in probed if word_share(cells[j] for cells in late) < 0.5]

    def header(self, rows: list[Row], comment: Row | None) -> Row:
        """The first row that is no title, unless a fuller header follows it before any data.

        In STRING's and BioGRID's files it is the last `comment` above the table.
        """
        if comment and self._is_data(rows[0].cells) and self._may_name(comment.cells):
            return comment
        for row in rows[:5]:
            if [cell.casefold() for cell in row.cells[:2]] == ["source", "target"]:
                return row
        best = next((row for row in rows if not self.is_title(row.cells)), rows[0])
        for row in rows[rows.index(best) :]:
            if self._is_data(row.cells) or (row is not best and self.is_subheading(row.cells)):
                break
            fuller = self._n_names(row.cells) > self._n_names(best.cells)
            if self._is_header(row.cells) and (fuller or (self.spaced and self.numeric)):
                best = row
        return best

    def is_title(self, cells: list[str]) -> bool:
        if self.spaced and len(cells) not in (self.width - 1, self.width):
            return True
        if self.width == 2 and cells[0] == "":  # a blank corner, and one name
            return False
        return 2 * _n_filled(cells) <= self.n_filled

    def is_subheading(self, cells: list[str]) -> bool:
        """Whether a row has no id and no number, as units or the rest of a merged heading do."""
        if len(cells) != self.width or not self.numeric or cells[0]:
            return False
        return all(
            cell.casefold() in MISSING or (j in self.numeric and is_word(cell))
            for j, cell in enumerate(cells)
        )

    def _is_data(self, cells: list[str]) -> bool:
        if len(cells) != self.width or self.is_title(cells) or self._has_known_names(cells):
            return False
        values = [cells[j] for j in self.numeric]
        return not any(map(is_word, values)) and (any(values) or _n_filled(cells) == self.n_filled)

    def _is_header(self, cells: list[str]) -> bool:
        if len(cells) not in (self.width - 1, self.width) or self.is_title(cells):
            return False
        over_numbers = [is_word(cells[j - self.width]) for j in self.numeric if j > 0]
        return self._has_known_names(cells) or (bool(over_numbers) and all(over_numbers))

    def _may_name(self, cells: list[str]) -> bool:
        """Between spaces, any sentence may be of the table's width."""
        known = [simplified(cell) in KNOWN for cell in cells[:2]]
        if len(cells) != self.width or self.is_title(cells):
            return False
        return all(known) if self.spaced else known[0] or self._is_header(cells)

    def _n_names(self, cells: list[str]) -> int:
        return _n_filled(cells[1 - self.width :]) + (len(cells) == self.width)

    @staticmethod
    def _has_known_names(cells: list[str]) -> bool:
        return sum(simplified(cell) in KNOWN for cell in cells[:_PROBED_COLUMNS]) >= 2
