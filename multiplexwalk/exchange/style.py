"""Colours, sizes and widths, chosen once for every format and figure."""

import colorsys
from collections.abc import Iterable
from numbers import Real
from typing import Any

import pandas as pd

# Okabe and Ito's colours, then Paul Tol's muted ones: both sets suit colour-blind readers.
_PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#332288", "#882255", "#999933", "#44AA99", "#AA4499"),
)
_GOLDEN_TURN = 0.381966


def category_colors(values: Iterable[Any]) -> dict[Any, str]:
    """A colour for each distinct value, in sorted order, leaving out missing values.

    Subtype k always has the k-th colour, whichever other subtypes are present. The first twelve
    colours are safe for colour-blind readers.

    >>> category_colors([3, 1, 3])
    {1: '#0072B2', 3: '#009E73'}
    """
    distinct = [value for value in dict.fromkeys(values) if pd.isna(value) is not True]
    if not all(isinstance(value, Real) for value in distinct):
        return ordered_colors(sorted(distinct, key=str))
    if all(1 <= value <= 100 and value == int(value) for value in distinct):
        return {value: _color(int(value) - 1) for value in sorted(distinct)}
    return ordered_colors(sorted(distinct))


def ordered_colors(names: Iterable[Any]) -> dict[Any, str]:
    """A colour for each name in the order given, as for the layers of a multiplex."""
    return {name: _color(position) for position, name in enumerate(names)}


def _color(position: int) -> str:
    if position < len(_PALETTE):
        return _PALETTE[position]
    channels = colorsys.hls_to_rgb(position * _GOLDEN_TURN % 1, 0.4 + 0.15 * (position % 3), 0.55)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)
