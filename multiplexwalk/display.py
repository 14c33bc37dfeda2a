"""Short text and script-free HTML reprs, for every public object."""

from abc import ABC, abstractmethod
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_MAX_ROWS = 12
_MAX_COLUMNS = 10


class Displayed(ABC):
    """Shows itself as one line of text, with a small table below it in a notebook.

    A dataclass that inherits this passes `repr=False`.
    """

    @abstractmethod
    def _headline(self) -> str:
        """One line that says what the object holds. It must be instant at any size."""

    def _overview(self) -> "pd.DataFrame | None":
        """The table shown below the headline in a notebook."""
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._headline()}>"

    def _repr_html_(self) -> str:
        html = f"<p><strong>{type(self).__name__}</strong>: {escape(self._headline())}</p>"
        table = self._overview()
        if table is not None:
            html += table.to_html(
                max_rows=_MAX_ROWS, max_cols=_MAX_COLUMNS, float_format="{:.4g}".format, border=0
            )
        # These classes stop Jupyter from typesetting a name such as $x$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
