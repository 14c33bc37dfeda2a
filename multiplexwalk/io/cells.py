"""What the text of a cell means: a name, a number, or nothing."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from multiplexwalk.errors import InputError

# These mean "no value" in any column.
BLANKS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "--", "---", ".", "?"}
    | {"not reported", "not available", "not applicable", "[not available]", "[not applicable]"}
    | {"[unknown]", "[not evaluated]", "[discrepancy]", "[pending]", "[completed]"}
)
# Among words, "-" may be a negative test and "none" a treatment.
MISSING = BLANKS | {"-", "–", "—", "none", "missing", "unknown", "-nan"}
NULL_SPELLINGS = frozenset(
    {"NaN", *(form(word) for word in MISSING for form in (str.lower, str.upper, str.title))}
)
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "+inf": np.inf, "-inf": -np.inf}
_WORDS |= {"infinity": np.inf, "-infinity": -np.inf} | dict.fromkeys(MISSING, np.nan)

_NUMBER_LIKE = re.compile(r"[-+−(<>]?(\d+([.,'\s]\d{3})*([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?[-%)]?")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
_PLAIN = r"^[-+]?([0-9]+{0}?[0-9]*|{0}[0-9]+)([eE][-+]?[0-9]+)?$"
_GROUPED = r"[-+]?[1-9][0-9]{{0,2}}([{0} '][0-9]{{3}})+([{1}][0-9]*)?"
# 1,234 and 1.234 are a thousand and more in one country, and one and a bit in the next.
_TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def simplified(name: str) -> str:
    """A column name without case, spaces or punctuation: `OS.time` is `ostime`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(cell))


def mostly_fractions(cells: Sequence[str]) -> bool:
    """Whether most cells are numbers with decimals, which are measurements and never ids."""
    return 2 * sum(bool(_FRACTION.fullmatch(cell)) for cell in cells) > len(cells)


def is_word(cell: str) -> bool:
    """Whether a cell holds something that is neither a number nor a spelling of missing."""
    return not looks_numeric(cell) and cell.casefold() not in _WORDS


def word_share(cells: Iterable[str]) -> float:
    """The share of words among the cells that hold something; NaN if none does."""
    words = [is_word(cell) for cell in cells if cell.casefold() not in MISSING]
    return sum(words) / len(words) if words else np.nan


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """'.' or ',' as the numbers among `cells` show, or None if they do not."""
    numbers = [cell for cell in cells if looks_numeric(cell)]
    marked = [cell for cell in numbers if "." in cell or "," in cell]
    shown = [_shown_mark(cell) for cell in marked if not _TWO_WAYS.fullmatch(cell)]
    if shown:
        return max(".,", key=shown.count)
    if not marked:
        return None
    mark = "," if any("," in cell for cell in marked) else "."
    if len(marked) == len(numbers):  # thousands marks would leave the small numbers bare
        return "." if delimiter == "," else mark
    if delimiter == ";":
        return "," if mark == "," else None
    return "." if mark == "." or delimiter == "," else None


def _shown_mark(number: str) -> str:
    last = max(".,", key=number.rfind)
    return last if number.count(last) == 1 else _other(last)


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def to_numbers(
    cells: pa.Array, delimiter: str, place: Callable[[int], str], mark: str | None = None
) -> np.ndarray:
    """Trimmed text as floats, NaN where missing. `place(i)` says where a faulty cell `i` stands."""
    if mark == "." or (mark is None and delimiter != ";"):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
    if mark is None and len(marked):
        mark = decimal_mark(pc.unique(cells).slice(0, 10_000).to_pylist(), delimiter)
    pattern = _PLAIN.format(f"[{mark}]") if mark else r"^[-+]?[0-9]+([eE][-+]?[0-9]+)?$"
    plain = pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)
    values = np.empty(len(cells))
    values[plain] = pc.replace_substring(cells.filter(plain), ",", ".").cast(pa.float64())
    odd = cells.filter(~plain).dictionary_encode()
    spellings = odd.dictionary.to_pylist()
    # A lone 1,234 among decimals is as likely a slip of the finger as a thousand.
    grouping = len(marked) == 0 or _shows_grouping(spellings, marked, mark)
    meanings = [_meaning(spelling, mark, grouping) for spelling in spellings]
    if None in meanings:
        fault = spellings[meanings.index(None)]
        raise InputError(f"{place(pc.index(cells, fault).as_py())}: {_complaint(fault)}")
    values[~plain] = np.array(meanings, dtype=float)[odd.indices.to_numpy()]
    return values


def _shows_grouping(spellings: list[str], marked: pa.Array, mark: str | None) -> bool:
    if mark is None:
        return False
    grouped = [s for s in spellings if _other(mark) in s and looks_numeric(s)]
    has_decimals = pc.any(pc.match_substring(marked, mark)).as_py()
    return not has_decimals or any(not _TWO_WAYS.fullmatch(s) for s in grouped)


def _meaning(cell: str, mark: str | None, grouping: bool) -> float | None:
    text = unicodedata.normalize("NFKC", cell).casefold().replace("−", "-")
    if text in _WORDS:
        return _WORDS[text]
    if _TWO_WAYS.fullmatch(text) and (mark is None or (mark not in text and not grouping)):
        return None
    mark = mark or "."
    if re.fullmatch(_GROUPED.format(_other(mark), mark), text):
        text = re.sub(f"[{_other(mark)} ']", "", text)
    if re.fullmatch(_PLAIN.format(f"[{mark}]"), text):
        return float(text.replace(",", "."))
    return None


def _complaint(cell: str) -> str:
    if _TWO_WAYS.fullmatch(cell):
        return (
            f"{cell!r} may have a decimal mark or a thousands separator. "
            "Save the numbers with decimal points and no thousands separators."
        )
    return (
        f"expected a number, found {cell[:60]!r}. "
        "Write it as a plain number such as -1234.5, or leave the cell empty."
    )
