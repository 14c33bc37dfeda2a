"""Which columns of a file hold its ids, its annotation and its values."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview
from multiplexwalk.errors import InputError
from multiplexwalk.io.cells import is_word, looks_numeric, mostly_fractions, simplified, word_share
from multiplexwalk.io.olink import wide_olink
from multiplexwalk.io.omics_layouts import PLAIN, Layout, candidates
from multiplexwalk.io.options import option
from multiplexwalk.io.raw_matrix import RawMatrix, pivot
from multiplexwalk.io.sheet import Sheet
from multiplexwalk.io.vocabulary import (
    ANNOTATIONS,
    FEATURE_IDS,
    PATIENT_IDS,
    SAMPLE_IDS,
    require_kind,
)
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.remarks import Remarks

_PEOPLE = (*SAMPLE_IDS, *PATIENT_IDS)
_ID_NAMES = FEATURE_IDS | {*_PEOPLE, "id", "name"}
_ID_COLUMNS = {name for name in _ID_NAMES if name.endswith(("id", "barcode"))}
# Annotation stands within this many columns of either end.
_MARGIN = 200
_ONE_SAMPLE = "Give the folder that holds such a file for each sample."


def to_matrix(sheet: Sheet, path: Path, notes: Remarks, *, in_folder: bool = False) -> RawMatrix:
    """A file of one sample, which only a folder may hold, has one column named ''."""
    if olink := wide_olink(sheet):
        return olink
    gct = _gct_shape(sheet)
    _join_firehose_subheading(sheet)
    margins = {*range(len(sheet.header))[:_MARGIN], *range(len(sheet.header))[-_MARGIN:]}
    named = {simplified(sheet.header[j]): j for j in sorted(margins, reverse=True)}
    layout, picked = _recognise(sheet, named)
    if not sheet.head and not (in_folder and layout.samples):
        advice = "GEO keeps sequencing data in a series' supplementary files." * ("idref" in named)
        raise InputError(f"there are no rows below the header. {advice or 'Check the export.'}")
    if layout is PLAIN:
        require_kind("omics", path.name, named)
    worded = _worded_columns(sheet)
    ids = _id_column(sheet, worded, [named[name] for name in layout.ids if name in named])
    if long := _long_columns(sheet, layout, named, ids):
        numeric = [j for j in range(len(sheet.header)) if j not in worded and j not in long]
        return _read_long(sheet, layout, named, long, list(picked or numeric), notes)
    if layout is PLAIN and _lacks_header(sheet, ids, worded):
        picked = _only_column(sheet, in_folder)
    if picked and not any(picked.values()) and not in_folder:
        if not sheet.how.columns:
            raise InputError(f"this is {layout.name}'s file of one sample. {_ONE_SAMPLE}")
        picked = {j: sheet.header[j] for j in picked}
    described = _described_columns(sheet, named, ids, gct[2] if gct else 0)
    unwanted = {named[name]: rows for name, rows in layout.unwanted.items() if name in named}
    text = [ids, *sorted({*unwanted, *worded, *described} - {ids, *picked})]
    numeric = list(picked) or sorted(set(range(len(sheet.header))).difference(text))
    _require_ids(sheet, ids, numeric, len(worded - {ids}))
    if path.is_file():
        row_length = max(len("".join(row.cells)) + len(row.cells) for row in sheet.head)
        n_values = path.stat().st_size / row_length * len(numeric)
        require_memory(8 * n_values, "this table", "Keep fewer features in the file.")
    labels, values = sheet.read(text, numeric)
    if gct and (len(values) != gct[0] or (not picked and len(numeric) != gct[1])):
        raise InputError(
            f"the GCT header promises {gct[0]:,} x {gct[1]:,} values and the file holds "
            f"{len(values):,} x {len(numeric):,}. Download it again, or correct line 2."
        )
    if layout.zero_is_missing:
        values[values == 0] = np.nan
    matrix = _as_long(sheet, labels, values, numeric) or _assemble(
        sheet, labels, values, numeric, picked
    )
    if gct or layout is not PLAIN:
        matrix.fixed = ("columns", f"it is a {layout.name or 'GCT'} file")
    if unwanted:
        matrix = matrix.keep("rows", _wanted_rows(sheet, labels, unwanted, notes))
    return matrix


def _gct_shape(sheet: Sheet) -> tuple[int, ...] | None:
    """A GCT file's numbers of features, samples, annotation columns and annotation rows."""
    sizes = " ".join(sheet.rows[0].cells[:4]).split()
    is_gct = sheet.remarks and sheet.remarks[0].cells[0] in ("1.2", "1.3")
    if not is_gct or len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        return None
    shape = (*map(int, sizes), 1, 0)[:4]
    sheet.place_header(sheet.rows[0].last_line + 1)
    sheet.offset = sheet.top.last_line
    sheet.skip(shape[3])
    return shape


def _join_firehose_subheading(sheet: Sheet) -> None:
    if simplified(sheet.header[0]) != "hybridizationref" or not sheet.head:
        return
    measures = sheet.head[0].cells[1:]
    if all(map(is_word, set(measures))):
        if len(set(measures)) > 1:
            sheet.header[1:] = map(" ".join, zip(sheet.header[1:], measures, strict=False))
        sheet.skip(1)


def _recognise(sheet: Sheet, named: dict[str, int]) -> tuple[Layout, dict[int, str]]:
    """The file's layout, and the samples' names by column if it or the user picks columns."""
    layout, picked = PLAIN, dict[int, str]()
    for known in candidates(named):
        if known.refusal:
            raise InputError(known.refusal)
        picked = next(filter(None, (_fitting(sheet, pattern) for pattern in known.measures)), {})
        if picked or not known.measures or (sheet.how.columns and len(known.signs) > 1):
            layout = known
            break
    given = sheet.how.columns
    if not given:
        return layout, picked
    is_one_sample, picked = picked and not any(picked.values()), {}
    for pattern in [given] if isinstance(given, str) else given:
        regex = re.escape(pattern).replace(r"\*", ".*").replace(r"\{sample\}", "(.+)")
        if not (found := _fitting(sheet, regex)):
            raise InputError(
                f"no column is named like {pattern!r}; found {preview(sheet.header, 12)}."
            )
        picked |= {
            j: name or ("" if is_one_sample else sheet.header[j]) for j, name in found.items()
        }
    is_id = simplified(sheet.header[0]) in {*_ID_NAMES, ""} or word_share(sheet.column(0)) > 0.9
    return layout, {j: picked[j] for j in sorted(picked) if j or not is_id}


def _fitting(sheet: Sheet, pattern: str) -> dict[int, str]:
    matches = map(re.compile(pattern, re.IGNORECASE).fullmatch, sheet.header)
    return {j: "".join(match.groups()) for j, match in enumerate(matches) if match}


def _worded_columns(sheet: Sheet) -> set[int]:
    """The columns that hold text by design. One stray word does not make a column one of them."""
    head = sheet.head
    suspects = {
        j
        for row in head[:1] + head[-1:]
        for j, cell in enumerate(row.cells[: len(sheet.header)])
        if not cell.replace(".", "", 1).lstrip("-").isdigit()
    }
    cells = ([row.cells[j] for row in head if j < len(row.cells)] for j in suspects)
    return {j for j, column in zip(suspects, cells, strict=True) if word_share(column) > 0.9}


def _described_columns(sheet: Sheet, named: dict[str, int], ids: int, n_declared: int) -> set[int]:
    """Those that are known by their names, or by their lack of one, to hold no measurements."""
    known = _ID_COLUMNS if simplified(sheet.header[ids]) in _PEOPLE else ANNOTATIONS | _ID_COLUMNS
    unnamed = (j for j, name in enumerate(sheet.header) if not name)
    return {*range(1, n_declared + 1), *unnamed, *(named[name] for name in known & named.keys())}


def _id_column(sheet: Sheet, worded: set[int], known: list[int]) -> int:
    """The first column, unless it holds row numbers or values and another holds the ids."""
    if sheet.how.id_column:
        return sheet.position(sheet.how.id_column, "id_column")
    if known or 0 in worded or simplified(sheet.header[0]) in _ID_NAMES or not worded:
        return known[0] if known else 0
    headed = (j for j in sorted(worded) if simplified(sheet.header[j]) in _ID_NAMES)
    first, numbers = next(headed, min(worded)), sheet.column(0)
    cells = sheet.column(first)
    counts_rows = any(numbers == [str(i + start) for i in range(len(numbers))] for start in (0, 1))
    is_named = simplified(sheet.header[first]) in _ID_NAMES
    return first if is_named or (len(set(cells)) == len(cells) and counts_rows) else 0


def _lacks_header(sheet: Sheet, ids: int, worded: set[int]) -> bool:
    """Samples may be numbered, but then in order, or beside a heading for the ids."""
    if sheet.how.header is not None:
        return sheet.how.header is False
    corner = simplified(sheet.header[ids])
    names = [name for j, name in enumerate(sheet.header[:50]) if j != ids and j not in worded]
    if corner in _ID_NAMES or not names or any(is_word(name) for name in names):
        return False
    if not all(map(str.isdecimal, names)):
        return mostly_fractions(names) or (bool(corner) and all(names))
    is_like_ids = re.sub(r"\d+", "", corner) == re.sub(r"\d+", "", simplified(sheet.column(ids)[0]))
    in_order = len(names) > 2 and sorted(set(names), key=int) == names
    return bool(corner) and (is_like_ids or not in_order)


def _only_column(sheet: Sheet, in_folder: bool) -> dict[int, str]:
    """HTSeq writes a gene and its count; STAR adds the counts of each strand."""
    is_star = sheet.top.cells[0] == "N_unmapped"
    if not in_folder or not (len(sheet.header) == 2 or is_star):
        line = sheet.top.last_line
        advice = _ONE_SAMPLE if len(sheet.header) == 2 or is_star else "Add a row of names."
        raise InputError(
            f"the first row holds values ({preview(sheet.top.cells[1:], 3)}). {advice} If these "
            f"are names, say so with header={line} (--header {line})."
        )
    sheet.use_top_as_data()
    sheet.header[:2] = ["feature", "value"]
    return {1: ""}


def _require_ids(sheet: Sheet, ids: int, numeric: list[int], n_worded: int) -> None:
    if not numeric and n_worded < 2:
        raise InputError(
            f"found no column of numbers; the columns are {preview(sheet.header)}. An omics table "
            "has ids in its first row and column, and numbers in the rest."
        )
    cells = sheet.column(ids)
    if not any(cells):
        raise InputError("the first column is empty. Fill in the ids, or remove the column.")
    if sheet.how.id_column or simplified(sheet.header[ids]) in _ID_NAMES:
        return
    stems = {re.sub(r"\d+", "0", sheet.header[j]) for j in [ids, *numeric[:50]]}
    is_like_the_rest = len(stems) == 1 and len(numeric) > 1 and all(map(looks_numeric, cells))
    if is_like_the_rest or (mostly_fractions(cells) and not any(map(is_word, cells))):
        raise InputError(
            f"the first column holds values ({preview(cells, 3)}). Put a column of ids before it, "
            f"or name one with {option('id_column')}."
        )


def _assemble(
    sheet: Sheet,
    labels: pd.DataFrame,
    values: np.ndarray,
    numeric: list[int],
    picked: dict[int, str],
) -> RawMatrix:
    ids, *others = labels.columns
    for j in () if picked else others:
        if not sheet.header[j] and j > ids and word_share(labels[j].head(100)) < 0.5:
            raise InputError(f"column {j + 1} holds numbers but has no name. Name it or remove it.")
    named = [j for j in others if sheet.header[j] and not picked]
    text = labels[named].set_axis([sheet.header[j] for j in named], axis=1)
    columns = pd.Index(list(picked.values()) or [sheet.header[j] for j in numeric], dtype=str)
    rows = pd.Index(labels[ids]).rename(None)
    matrix = RawMatrix(values, rows, columns, text, simplified(sheet.header[ids]))
    # Only the last break in the numbers counts, and only if nearly all of them follow it.
    n_leading = int(np.flatnonzero(np.diff(numeric, prepend=-9) > 1).max(initial=0))
    return replace(
        matrix, is_picked=bool(picked), n_leading=n_leading * (3 * n_leading < len(numeric))
    )


def _wanted_rows(
    sheet: Sheet, labels: pd.DataFrame, unwanted: dict[int, str], notes: Remarks
) -> np.ndarray:
    wanted = np.ones(len(labels), bool)
    for j, pattern in unwanted.items():
        values = [cell for cell in labels[j].unique() if re.fullmatch(pattern, cell, re.IGNORECASE)]
        if (found := labels[j].isin(values).to_numpy()).any():
            notes.note(
                f"left out {counted(found.sum(), 'row')} whose {sheet.header[j]} is "
                f"{preview(values, 3)}."
            )
        wanted &= ~found
    return wanted


def _long_columns(sheet: Sheet, layout: Layout, named: dict[str, int], ids: int) -> tuple[int, ...]:
    """The columns of features and of samples, in a table with a row for each pair of those."""
    if layout.samples:
        return ids, named[layout.samples]
    features = sorted(named[name] for name in named.keys() & {*FEATURE_IDS, "assay", "analyte"})
    samples = [named[name] for name in _PEOPLE if name in named]
    if not features or not samples or layout is not PLAIN:
        return ()
    pair = (ids if sheet.how.id_column else features[0], samples[0])
    return () if any(mostly_fractions(sheet.column(j)) for j in pair) else pair


def _read_long(
    sheet: Sheet,
    layout: Layout,
    named: dict[str, int],
    pair: tuple[int, ...],
    numeric: list[int],
    notes: Remarks,
) -> RawMatrix:
    is_list = layout.samples and not layout.measures and not sheet.how.columns
    numeric = [
        j
        for j in numeric
        if not is_list and simplified(sheet.header[j]) not in {*ANNOTATIONS, *_ID_NAMES, ""}
    ]
    _require_one_value(sheet, numeric)
    unwanted = {named[name]: rows for name, rows in layout.unwanted.items() if name in named}
    further = [named[name] for name in layout.ids[1:] if name in named]
    labels, values = sheet.read(list(dict.fromkeys([*pair, *further, *unwanted])), numeric)
    wanted = _wanted_rows(sheet, labels, unwanted, notes)
    features, samples = (labels[j] for j in pair)
    if (is_nameless := wanted & ((features == "") | (samples == "")).to_numpy()).any():
        notes.warn(
            f"left out the rows without two ids, on line {preview(labels.index[is_nameless])}."
        )
        wanted &= ~is_nameless
    for j in further:  # one protein may be measured on several panels
        is_shared = labels[j].groupby(features).transform("nunique") > 1
        features = features.where(~is_shared, features + "_" + labels[j])
    if not numeric:  # a sample whose mutations are all silent keeps its column
        matrix = pivot(features.where(wanted, ""), samples, None)
        matrix = matrix.keep("rows", matrix.rows != "").keep("columns", matrix.columns != "")
    else:
        features, samples = features[wanted], samples[wanted]
        numbers = pd.Series(values[wanted, 0], labels.index[wanted])
        if (
            layout is not PLAIN
            and (again := pd.concat([features, samples], axis=1).duplicated()).any()
        ):
            notes.warn(f"took the mean of the repeated runs of {preview(samples[again].unique())}.")
            numbers = numbers.groupby([features, samples]).transform("mean")
        matrix = pivot(features, samples, numbers.to_numpy())
    return replace(matrix, fixed=("columns", f"it is a long table, by {sheet.header[pair[1]]!r}"))


def _as_long(
    sheet: Sheet, labels: pd.DataFrame, values: np.ndarray, numeric: list[int]
) -> RawMatrix | None:
    """Whatever its headings, a table is a long one if its ids and a text column form a grid."""
    # Beside one column of values, unnamed ids are R's row numbers.
    ids, *others = [labels[j] for j in labels if sheet.header[j] or len(numeric) > 1] or [labels]
    if not others or not numeric or 2 * (n_ids := ids.nunique()) > len(ids):
        return None
    for other in others:
        is_full = 1 < other.nunique() < len(ids) and n_ids * other.nunique() <= 2 * len(ids)
        if is_full and not pd.concat([ids, other], axis=1).duplicated().any():
            _require_one_value(sheet, numeric)
            return pivot(ids, other, values[:, 0])
    return None


def _require_one_value(sheet: Sheet, numeric: list[int]) -> None:
    if len(numeric) > 1:
        names = [sheet.header[j] for j in numeric]
        raise InputError(
            f"this table has a row for each pair of a feature and a sample, and the values may be "
            f"{preview(names, 8)}. Choose one, as with {option('columns', names[-1])}."
        )
