"""A style as a file holds it: which column sets which look."""

from dataclasses import dataclass
from typing import Any

NODE_COLOR = "#A9BDCF"
# For a node that lacks the value by which the others are coloured.
MISSING_COLOR = "#FFFFFF"
NODE_SIZE = 28.0
EDGE_COLOR = "#8C96A0"


@dataclass(frozen=True)
class Discrete:
    """A look for each value of a column."""

    column: str
    looks: dict[Any, str]


@dataclass(frozen=True)
class Continuous:
    """A look that changes evenly between two values of a column, and no further beyond them."""

    column: str
    limits: tuple[float, float]
    looks: tuple[Any, Any]


@dataclass(frozen=True)
class Style:
    color: Discrete | Continuous | None
    size: Continuous | None
    shape: Discrete | None
    edge_color: Discrete
    width: Continuous | None
