"""Colours, sizes and widths, chosen once for every format and figure."""

import colorsys
import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import quoted, require_choice
from multiplexwalk.errors import InputError
from multiplexwalk.formats.cells import finite, type_name, typed
from multiplexwalk.formats.graph_tables import COUPLING, GraphTables
from multiplexwalk.formats.looks import EDGE_COLOR, NODE_COLOR, Continuous, Discrete, Style

# Okabe and Ito's colours, then Paul Tol's muted ones: both sets suit colour-blind readers.
_PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#332288", "#882255", "#999933", "#44AA99", "#AA4499"),
)
# Layers have colours of their own, Tol's again, so that none is taken for a subtype.
_LAYER_PALETTE = ("#332288", "#CC6677", "#44AA99", "#999933", "#AA4499", "#88CCEE", "#882255")
_GOLDEN_TURN = 0.381966
_SUBTYPE_NUMBER = re.compile(r"[1-9][0-9]?(\.0)?")
_RAMP = ("#C6DBEF", "#08519C")
# From negative to positive, for an edge's sign or correlation.
_SIGNS = ("#2166AC", "#D6404D")
# Attributes in which the smallest number is the best, and so gets the strongest look.
_SMALL_IS_BEST = re.compile(r"(?i)(.*[_ ])?(rank|p|p_?val(ue)?|q_?val(ue)?|padj|fdr)")
# Attributes whose numbers name groups, however many there are.
_GROUPS = re.compile(r"(?i)(.*[_ ])?(subtype|community|cluster|component)( \(.*\))?")
_USUAL_COLORS = ("subtype", "layer_community", "community", "kind", "layer", "seed")
_SIZES = (18.0, 50.0)
_WIDTHS = (1.0, 4.0)
_SHAPES = ("ellipse", "round-rectangle", "hexagon", "triangle", "octagon")


def choose_style(tables: GraphTables, color: str | None = None, size: str | None = None) -> Style:
    """Colour by group, kind, layer or seed, size by score and width by weight, where present."""
    nodes = tables.nodes
    for option, column in (("color", color), ("size", size)):
        if column is not None:
            require_choice(option, column, nodes.columns)
    if size is not None and not is_number(nodes[size]):
        raise InputError(f"size needs an attribute that holds numbers; {quoted(size)} does not.")
    color = color or next((name for name in _USUAL_COLORS if name in nodes), None)
    size = size or "score"
    weights = tables.edges["weight"][~tables.is_coupling()]
    return Style(
        color=color_rule(tables, color) if color else None,
        size=size_rule(tables, size) if size in nodes else None,
        shape=_shape_rule(nodes),
        edge_color=Discrete("interaction", layer_colors(tables)),
        width=_continuous(weights, _WIDTHS),
    )


def is_number(column: pd.Series) -> bool:
    return type_name(typed(column)) in ("long", "double")


def layer_colors(tables: GraphTables) -> dict[str, str]:
    """A colour for each interaction: grey for a lone layer and for the coupling."""
    names = tables.edges["interaction"].cat.categories
    layers = [name for name in names if name != COUPLING or tables.entities is None]
    colors = {name: _color(position, _LAYER_PALETTE) for position, name in enumerate(layers)}
    return dict.fromkeys(names, EDGE_COLOR) | (colors if len(names) > 1 else {})


def color_rule(tables: GraphTables, name: str) -> Discrete | Continuous | None:
    """A shade for measurements, and a colour each for text and for a few whole numbers."""
    column = tables.nodes[name]
    values = _values(column)
    if _is_scale(column, values):
        return _continuous(_without_seeds(tables, name), _RAMP)
    if name == "layer" and tables.entities is not None:
        layers = layer_colors(tables)
        return Discrete(name, {value: layers[value] for value in values})
    if column.dtype == bool:
        return Discrete(name, {False: NODE_COLOR, True: _PALETTE[5]})
    return Discrete(name, category_colors(values)) if values else None


def edge_color_rule(column: pd.Series) -> Discrete | Continuous | None:
    """Blue to red for numbers of both signs, and otherwise as for nodes."""
    name, values = str(column.name), _values(column)
    if values and is_number(column) and min(values) < 0 < max(values):
        if {*values} == {-1, 1}:
            return Discrete(name, dict(zip(sorted(values), _SIGNS, strict=True)))
        largest = float(max(map(abs, values)))
        return Continuous(name, (-largest, largest), _SIGNS)
    if _is_scale(column, values):
        return _continuous(column, _RAMP)
    return Discrete(name, category_colors(values)) if values else None


def _values(column: pd.Series) -> list[Any]:
    return [value for value in finite(typed(column)).unique().to_pylist() if value is not None]


def _is_scale(column: pd.Series, values: list[Any]) -> bool:
    name = str(column.name)
    if not is_number(column) or _GROUPS.fullmatch(name):
        return False
    is_rank = bool(_SMALL_IS_BEST.fullmatch(name))
    return is_rank or len(values) > len(_PALETTE) or any(value % 1 for value in values)


def size_rule(tables: GraphTables, name: str) -> Continuous | None:
    if not is_number(tables.nodes[name]):
        return None
    return _continuous(_without_seeds(tables, name), _SIZES)


def _without_seeds(tables: GraphTables, name: str) -> pd.Series:
    """The seeds' scores dwarf the rest, so the other nodes set the scale."""
    column, seed = tables.nodes[name], tables.nodes.get("seed")
    if name == "score" and seed is not None and seed.dtype == bool and column[~seed].nunique() > 1:
        return column[~seed]
    return column


def _continuous(column: pd.Series, looks: tuple[Any, Any]) -> Continuous | None:
    values = column.to_numpy(float, na_value=np.nan)
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    low, high = float(values.min()), float(values.max())
    if low == high:
        # Equal values get a modest look, a quarter of the way up the scale.
        unit = abs(low) or 1.0
        low, high = np.nan_to_num([low - unit, low + 3 * unit]).tolist()
    name = str(column.name)
    return Continuous(name, (low, high), looks[::-1] if _SMALL_IS_BEST.fullmatch(name) else looks)


def _shape_rule(nodes: pd.DataFrame) -> Discrete | None:
    if "seed" in nodes and nodes["seed"].dtype == bool:
        return Discrete("seed", {False: "ellipse", True: "diamond"})
    if "kind" in nodes:
        kinds = finite(typed(nodes["kind"])).drop_null().unique().to_pylist()
        return Discrete("kind", dict(zip(kinds, _SHAPES, strict=False)))
    return None


def category_colors(values: Iterable[Any]) -> dict[Any, str]:
    """A colour for each distinct value, in sorted order, leaving out missing values.

    Subtype k always has the k-th colour, whichever other subtypes are present. The first twelve
    colours are safe for colour-blind readers.

    >>> category_colors([3, 1, 3])
    {1: '#0072B2', 3: '#009E73'}
    """
    distinct = [value for value in dict.fromkeys(values) if pd.isna(value) is not True]
    if all(_SUBTYPE_NUMBER.fullmatch(str(value)) for value in distinct):
        return {value: _color(int(float(value)) - 1) for value in sorted(distinct, key=float)}
    are_numbers = all(isinstance(value, Real) for value in distinct)
    ordered = sorted(distinct, key=float if are_numbers else str)
    return {value: _color(position) for position, value in enumerate(ordered)}


def _color(position: int, palette: tuple[str, ...] = _PALETTE) -> str:
    if position < len(palette):
        return palette[position]
    channels = colorsys.hls_to_rgb(position * _GOLDEN_TURN % 1, 0.4 + 0.15 * (position % 3), 0.55)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)
