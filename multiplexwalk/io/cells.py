"""What the text of a cell means: a name, a number, or nothing."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from multiplexwalk.errors import InputError
from multiplexwalk.io.options import option

# These mean "no value" in any column.
BLANKS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "--", "---", ".", "?"}
    | {"not reported", "not available", "not applicable", "[not available]", "[not applicable]"}
    | {"[unknown]", "[not evaluated]", "[discrepancy]", "[pending]", "[completed]"}
)
# Among words, "-" may be a negative test and "none" a treatment.
MISSING = BLANKS | {"-", "–", "—", "none", "missing", "unknown", "-nan"}
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "+inf": np.inf, "-inf": -np.inf}
_WORDS |= {"infinity": np.inf, "-infinity": -np.inf} | dict.fromkeys(MISSING, np.nan)

_NUMBER_LIKE = re.compile(r"[-+−(<>]?(\d+([.,'\s]\d{3})*([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?[-%)]?")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
_NUMBER = r"^[-+]?([0-9]+|[1-9][0-9]{{0,2}}([{1} '][0-9]{{3}})+|[{0}][0-9]+)([{0}][0-9]*)?(e[-+]?[0-9]+)?$"  # noqa: E501
# 1,234 and 1.234 are a thousand and more in one country, and one and a bit in the next.
_TWO_WAYS = re.compile(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")


def simplified(name: str) -> str:
    """A column name without case, spaces or punctuation: `OS.time` is `ostime`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def plain_spelling(text: str) -> str:
    """What is left without case, a final stop, or a choice between look-alike characters."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def matching(names: Iterable[str], pattern: str) -> np.ndarray:
    """Which of any number of names, once simplified, hold the pattern."""
    listed = pd.Series(names if isinstance(names, pd.Index) else list(names))
    simple = pc.utf8_lower(pa.array(listed, pa.large_string()))
    if not pc.all(pc.ascii_is_alnum(simple)).as_py():
        simple = pc.replace_substring_regex(simple, r"[^\pL\pN]+", "")
    return pc.match_substring_regex(simple, pattern).to_numpy(zero_copy_only=False)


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


def to_categories(cells: pd.Series) -> pd.Series:
    """Text with blanks missing, and male, Male and MALE all spelled the commonest way."""
    counts = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings: dict[str, str] = {}
    meanings = {}
    for cell in counts.index:
        # Case tells genotypes apart, such as AA, Aa and aa.
        is_genotype = bool(re.fullmatch(r"(?i)(([a-z])\2)+", cell))
        meanings[cell] = cell if is_genotype else spellings.setdefault(plain_spelling(cell), cell)
    kept = {cell: meaning for cell, meaning in meanings.items() if cell.casefold() not in BLANKS}
    return cells.map(kept).astype(cells.dtype)


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """'.' or ',' as the numbers among `cells` show, or None if they do not."""
    numbers = [cell for cell in cells if looks_numeric(cell)]
    marks = {cell: max(".,", key=cell.rfind) for cell in numbers if "." in cell or "," in cell}
    shown = [
        mark if cell.count(mark) == 1 else _other(mark)
        for cell, mark in marks.items()
        if not _TWO_WAYS.match(cell)
    ]
    if shown or not marks:
        return max(".,", key=shown.count) if shown else None
    mark, usual = min(marks.values()), "," if delimiter == ";" else "."
    if delimiter == ",":
        return "."
    # Thousands separators would leave the small numbers bare.
    return mark if mark == usual or marks.keys() >= set(numbers) else None


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def to_numbers(
    cells: pa.Array, delimiter: str, decimal: str | None, place: Callable[[int], str]
) -> np.ndarray:
    """Trimmed text as floats, NaN where missing. `place(i)` says where a faulty cell `i` stands."""
    if decimal == "." or (decimal is None and delimiter != ";"):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    coded = cells.dictionary_encode()
    text = pc.utf8_normalize(pc.utf8_lower(coded.dictionary), "NFKC")
    text = pc.replace_substring(text, "−", "-")
    mark = decimal or decimal_mark(text[:10_000].to_pylist(), delimiter)
    point = mark or "."

    def where(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)

    is_number = where(_NUMBER.format(point, _other(point))) & ~where(f"[{point}].*[{point}]")
    in_doubt = where(_TWO_WAYS.pattern) & (mark is None or where(f"[{_other(point)}]"))
    # A lone 1,234 among decimals is as likely a slip of the finger as a thousand.
    shows_grouping = (is_number & ~in_doubt & where(f"[{_other(point)}]")).any()
    if not decimal and (mark is None or (where(f"[0-9][{point}]").any() and not shows_grouping)):
        is_number &= ~in_doubt
    words = [_WORDS.get(cell) for cell in text.filter(~is_number).to_pylist()]
    if None in words:
        fault = coded.dictionary.filter(~is_number)[words.index(None)].as_py()
        raise InputError(f"{place(pc.index(cells, fault).as_py())}: {_complaint(fault)}")
    values = np.empty(len(text))
    digits = pc.replace_substring_regex(text.filter(is_number), f"[{_other(point)} ']", "")
    values[is_number] = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    values[~is_number] = words
    return values[coded.indices.to_numpy()]


def _complaint(cell: str) -> str:
    if _TWO_WAYS.match(cell):
        return (
            f"{cell!r} may have a decimal mark or a thousands separator. "
            f"Name the decimal mark with {option('decimal')}."
        )
    return (
        f"expected a number, found {cell[:60]!r}. "
        "Write it as a plain number such as -1234.5, or leave the cell empty."
    )
