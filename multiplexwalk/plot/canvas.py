"""What every figure shares: its axes, and users' names drawn as they are written."""

import re

from matplotlib.axes import Axes

# No font draws these, and SVG cannot hold them.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """Return `ax`, or the axes of a new figure of `size` inches."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def literal(text: object, limit: int | None = None) -> str:
    """Keep matplotlib from reading a name as a formula, or hiding it from a legend.

    A name longer than `limit` loses its middle, as names often differ only at one end.
    """
    shown = _CONTROL.sub(" ", str(text))
    if limit is not None and len(shown) > limit:
        tail = limit // 3
        shown = f"{shown[: limit - tail - 1]}…{shown[len(shown) - tail :]}"
    shown = shown.replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{shown}" if shown.startswith("_") else shown
