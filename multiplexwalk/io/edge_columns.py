"""Whether an edge list has a header, and which of its columns plays which part."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from multiplexwalk.checks import preview
from multiplexwalk.convert.adjacency import WEIGHT_NAMES
from multiplexwalk.errors import InputError
from multiplexwalk.io.cells import is_word, looks_numeric, mostly_fractions, simplified, word_share
from multiplexwalk.io.network_layouts import Layout
from multiplexwalk.io.options import option
from multiplexwalk.io.sheet import Sheet
from multiplexwalk.io.vocabulary import EDGE_ENDS, STATISTIC
from multiplexwalk.runtime.remarks import Remarks

# A column's heading or its number from 1; False for none; None to find it.
Column: TypeAlias = str | int | None

_LAYERS = ("layer", "layers", "layername", "layerid", "network")
# What R, pandas and networkx call two columns that nobody has named.
_STOCK_NAMES = (("V1", "V2"), ("X1", "X2"), ("0", "1"), ("u", "v"))
# Whole numbers of this many digits are ids, such as PubMed's, and not weights.
ID_DIGITS = 6
_ENDS = f"{option('source_column')} and {option('target_column')}"


class Roles(NamedTuple):
    """The position of the column that plays each part."""

    source: int
    target: int
    weight: int | None = None
    layer: int | None = None


def find_roles(sheet: Sheet, layout: Layout, given: Sequence[Column], notes: Remarks) -> Roles:
    """`given` is what the user said of the source, the target, the weight and the layer."""
    _require_edge_list(sheet, layout)
    is_named = any(isinstance(one, str) and not one.isdecimal() for one in given)
    if sheet.how.header is None and not (layout.signs or is_named or _has_header(sheet, notes)):
        if sheet.titles:
            notes.warn(f"skipped {preview(sheet.titles, 3)} above the first edge.")
        sheet.use_top_as_data()
    source, target, weight, layer = (
        sheet.position(one, f"{role}_column") if one else None
        for role, one in zip(Roles._fields, given, strict=True)
    )
    names = [simplified(name) for name in sheet.header]

    def first(options: Sequence[str]) -> int | None:
        return next((names.index(name) for name in options if name in names), None)

    if given[3] is None:
        layer = first(_LAYERS)
    seeks_weight = given[2] is None and layout.is_weighted
    if seeks_weight:
        weight = first([n for n in WEIGHT_NAMES if n == "weight" or _has_numbers(sheet, names, n)])
    used = [j for j in range(len(names)) if names[j] or (not any(names) and any(sheet.column(j)))]
    free = [j for j in used if j not in (source, target, weight, layer)]
    if source is None or target is None:
        ends = [names.index(name) for name in layout.signs[:2]] or _ends(
            sheet, names, free, (source, target).count(None)
        )
        source, target = (
            ends[0] if source is None else source,
            ends[-1] if target is None else target,
        )
    spare = [j for j in free if j not in (source, target)]
    numeric = [j for j in spare if word_share(sheet.column(j)) < 0.5]
    if seeks_weight and weight is None and numeric and not layout.signs:
        weight = _unnamed_weight(sheet, names, numeric, notes)
    labels = [j for j in spare if j not in numeric and len(set(sheet.column(j))) > 1]
    if not any(names) and given[3] is None and labels:
        values = preview(dict.fromkeys(sheet.column(labels[0])), 3)
        notes.warn(
            f"left out column {labels[0] + 1}, which holds {values}. If those are layers, say so "
            f"with {option('layer_column', str(labels[0] + 1))}."
        )
    return Roles(source, target, weight, layer)


def _has_numbers(sheet: Sheet, names: list[str], name: str) -> bool:
    return name in names and word_share(sheet.column(names.index(name))) < 0.5


def _require_edge_list(sheet: Sheet, layout: Layout) -> None:
    if len(sheet.header) < 2 and not layout.signs:
        raise InputError(
            f"found one column, starting {sheet.top.cells[0][:40]!r}. An edge list has two names "
            "on each line, separated by a tab, a comma or a space."
        )
    names = sheet.header[1:6]
    is_square = len(names) > 1 and names == sheet.column(0)[: len(names)]
    if is_square and not looks_numeric(sheet.header[0]) and word_share(sheet.column(1)) == 0:
        raise InputError(
            "this is an adjacency matrix, not an edge list. In Python, give "
            'read_table(path, samples_in="rows") to Layer.from_adjacency.'
        )


def _has_header(sheet: Sheet, notes: Remarks) -> bool:
    top, simple = sheet.top.cells, set(map(simplified, sheet.header))
    if sheet.top in sheet.remarks or simple >= {"source", "target"}:
        return True
    is_known = any(simple.issuperset(pair) for pair in EDGE_ENDS)
    below = [cell for row in sheet.head for cell in row.cells[:2]]
    if not is_known and top[0] and sheet.header[0] and not set(top[:2]).isdisjoint(below):
        return False
    over_numbers = [
        name for j, name in enumerate(sheet.header) if word_share(sheet.column(j)) < 0.2
    ]
    if any(map(looks_numeric, over_numbers)) or any(map(is_word, over_numbers)):
        return not any(map(looks_numeric, over_numbers))
    names = tuple(filter(None, top))[:2]
    # gene1 and geneB are nodes if the rows below have gene12 or geneC.
    stems = {_stem(name) or name for name in names}
    are_nodes = 2 * sum(_stem(cell) in stems for cell in below) > len(below)
    if is_known or names in _STOCK_NAMES:
        if are_nodes and is_known:
            notes.warn(
                f"took the first line, {preview(names)}, as an edge. If it is a header, say so "
                "with header=1 (--header 1)."
            )
        return not are_nodes
    # Otherwise a header is made of plain words, above names that are not.
    if below and all(map(_is_plain, names)) and not any(map(_is_plain, below)):
        notes.warn(
            f"took the first line, {preview(names)}, as a header. If it is an edge, say so "
            "with header=False (--header none)."
        )
        return True
    return False


def _stem(name: str) -> str:
    return re.sub(r"\d+$|[A-Z]$|(?<=_)[a-z]$", "", name)


def _is_plain(name: str) -> bool:
    return bool(re.search("[a-z]{4}|[a-z] [A-Za-z]", name))


def _ends(sheet: Sheet, names: list[str], free: list[int], needed: int) -> list[int]:
    """The columns of the nodes: by their names, or else the only ones that can be."""
    for pair in EDGE_ENDS:
        ends = [j for name in pair for j in free if names[j] == name]
        if set(pair).issubset(names) and len(ends) == needed:
            return ends if pair != ("gene", "disease") else sorted(ends)
    free = [j for j in free if not re.search(f"{STATISTIC}|^(interaction(type)?|type)$", names[j])]
    values = [set(sheet.column(j)) for j in free[:3]]
    is_clear = len(free) >= needed and not any(
        mostly_fractions(sheet.column(j)) for j in free[:needed]
    )
    if is_clear and needed == 2 < len(free) and values[0].isdisjoint(values[1]):
        # Unlike nodes, an interaction's type or a layer has few values that no other column has.
        is_label = [
            2 * len(own) <= len(sheet.head) and len(own) <= min(map(len, values)) for own in values
        ]
        if is_label[1] and values[0] & values[2] and word_share(values[1]) == 1:
            return [free[0], free[2]]
        is_clear = not (is_label[0] and values[1] & values[2])
    if any(names) and len(free) > needed + 1:
        # Among more columns, only two of names before the rest of numbers can be the ends.
        are_names = [word_share(sheet.column(j)) >= 0.5 for j in free]
        is_clear &= are_names == [j < needed for j in range(len(free))]
    elif len(free) > 3:
        is_clear &= sum(word_share(sheet.column(j)) < 0.5 for j in free[needed:]) < 2
    if not is_clear:
        shown = sheet.header if any(names) else sheet.head[0].cells
        raise InputError(
            f"cannot tell which of the columns {preview(shown, 8)} hold the two ends of an edge. "
            f"Give their headings or numbers as {_ENDS}."
        )
    return free[:needed]


def _unnamed_weight(
    sheet: Sheet, names: list[str], numeric: list[int], notes: Remarks
) -> int | None:
    """Only the one column of numbers in a file without a header is taken for weights unasked."""
    cells = sheet.column(numeric[0])
    are_ids = 2 * sum(cell.isdecimal() and len(cell) >= ID_DIGITS for cell in cells) > len(cells)
    if not any(names) and len(numeric) == 1 and not are_ids:
        return numeric[0]
    unused = [sheet.header[j] or str(j + 1) for j in numeric]
    notes.warn(
        f"the edges have no weights. If the column {preview(unused)} holds them, say so with "
        f"{option('weight_column', unused[0])}."
    )
    return None
