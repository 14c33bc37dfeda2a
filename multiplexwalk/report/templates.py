"""What the pages of all reports share: the templates, and tables as text."""

from collections.abc import Mapping
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from multiplexwalk import __version__
from multiplexwalk.checks import counted

# A page lists at most this many patients.
MAX_LISTED = 10_000
_MAX_COLUMNS = 24
_MAX_CELL_TEXT = 120
_PVALUES = ("pvalue", "fdr", "corrected_pvalue")
_SUBTYPE_COLUMNS = (
    "subtype",
    "other",
    "first",
    "second",
    "highest_in",
    "lowest_in",
    "most_changed",
)
_HEADINGS = {
    "pvalue": "p",
    "corrected_pvalue": "corrected p",
    "fdr": "FDR",
    "data_type": "kind of assay",
    "auc": "AUC",
    "degrees_of_freedom": "df",
    "nmi": "NMI",
    "ari": "ARI",
    "lower": "95% from",
    "upper": "to",
    "ratkowsky_lance": "Ratkowsky-Lance",
    "calinski_harabasz": "Calinski-Harabasz",
    "c_index": "C-index",
    "sd_scat": "SD-Scat",
    "sd_dis": "SD-Dis",
    "dunn": "Dunn",
}


class Cell(NamedTuple):
    text: str
    is_number: bool
    color: str | None = None


class Grid(NamedTuple):
    """The part of a table that the page shows, as text."""

    head: list[Cell]
    rows: list[list[Cell]]
    is_cut: bool


def template(name: str, colors: Mapping[Any, str] | None = None) -> Template:
    """`colors` are those of the subtypes."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"grid": partial(_grid, colors or {}), "counted": counted}
    environment.globals["version"] = __version__
    return environment.get_template(name)


def _grid(
    colors: Mapping[Any, str],
    table: pd.DataFrame,
    n_rows: int,
    drop: list[str],
    plain_headings: bool,
) -> Grid:
    shown = table.head(n_rows)
    levels = [shown.index.to_series()] if shown.index.name else []
    columns = levels + [column for name, column in shown.items() if name not in drop]
    head, cells = [], []
    for position, column in enumerate(columns[:_MAX_COLUMNS]):
        name = str(column.name)
        is_ours = position == 0 or not plain_headings or name == "pvalue"
        role = name if is_ours else ""
        cells.append(_cells(column, role, shown.get("permutations"), colors))
        heading = _HEADINGS.get(role, role.replace("_", " ")) or name
        head.append(Cell(heading, any(cell.is_number for cell in cells[-1])))
    is_cut = len(table) > n_rows or len(columns) > _MAX_COLUMNS
    return Grid(head, [list(row) for row in zip(*cells, strict=True)], is_cut)


def _cells(
    column: pd.Series, role: str, permutations: pd.Series | None, colors: Mapping[Any, str]
) -> list[Cell]:
    if role in _SUBTYPE_COLUMNS:
        return [Cell(_text(value), False, colors.get(value)) for value in column]
    if role in _PVALUES:
        texts = ["–" if pd.isna(p) else f"{p:.2g}" if p > 1e-300 else "< 1e-300" for p in column]
        if role == "pvalue" and permutations is not None:
            at_floor = (permutations > 0) & (column <= 1 / (permutations + 1))
            texts = [f"≤ {t}" if bound else t for t, bound in zip(texts, at_floor, strict=True)]
        return [Cell(text, True) for text in texts]
    is_number = column.dtype.kind in "iuf"
    whole_from = 10 if is_number and (column.abs() >= 100).any() else 100
    return [Cell(_text(value, whole_from), is_number) for value in column]


def _text(value: object, whole_from: float = 100) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        size = abs(float(value))
        if size >= 1e9 or 0 < size < 0.005:
            return f"{value:.2g}"
        return f"{value:,.0f}" if size >= whole_from else f"{value:.2f}"
    text = str(value)
    return text if len(text) <= _MAX_CELL_TEXT else text[:_MAX_CELL_TEXT] + "…"
