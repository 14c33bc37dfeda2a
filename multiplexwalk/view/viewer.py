"""The interactive view: one page that needs no server, extension or network."""

from dataclasses import asdict
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, require_choice, require_count
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.formats.cells import finite, json_text, output, typed
from multiplexwalk.formats.columns import EDGE_STRUCTURE
from multiplexwalk.formats.graph_tables import GraphTables
from multiplexwalk.formats.looks import (
    EDGE_COLOR,
    MISSING_COLOR,
    NODE_COLOR,
    NODE_SIZE,
    Continuous,
    Discrete,
    Style,
)
from multiplexwalk.runtime.staging import PathLike
from multiplexwalk.view.layout import entity_points, positions
from multiplexwalk.view.selection import cut
from multiplexwalk.view.style import color_rule, edge_color_rule, size_rule

_FOLDER = Path(__file__).parent
_PARTS = {
    "style": ["viewer.css"],
    "script": [
        f"scripts/{name}.js"
        for name in ("graph", "layouts", "scene", "legend", "details", "picture", "controls")
    ],
    "cytoscape": ["vendor/cytoscape.min.js"],
    "licence": ["vendor/cytoscape-LICENSE"],
}


class View(Displayed):
    """An interactive picture of a graph. A notebook displays it, and `write` saves it.

    Get one from a graph's `show`. The page holds every attribute of what it shows.

    Parameters
    ----------
    tables, style
        The nodes and edges, and their colours and sizes, as `show` prepares them.
    layout
        How the nodes are arranged at first: "network", "groups" or "stacked".
    max_nodes, max_edges
        The most nodes and edges to draw. A larger graph is cut down, and the view says so.
    height
        The height of the view in a notebook, in pixels.

    Attributes
    ----------
    html : str
        The whole page, which needs no server or network connection.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.Layer.from_edges([("TP53", "MDM2"), ("TP53", "ATM")]).show()
    <View: 3 nodes, 2 edges. Display it in a trusted notebook, ...>
    """

    def __init__(
        self,
        tables: GraphTables,
        style: Style,
        *,
        layout: str = "network",
        max_nodes: int = 1500,
        max_edges: int = 5000,
        height: int = 600,
    ) -> None:
        for name, value in (("max_nodes", max_nodes), ("max_edges", max_edges), ("height", height)):
            require_count(name, value)
        self._tables, self._height = cut(tables, max_nodes, max_edges), height
        require_choice("layout", layout, ("network", "groups", "stacked"))
        if layout == "groups" and not isinstance(style.color, Discrete):
            raise InputError(
                "layout='groups' needs a color that names groups, such as 'community'."
            )
        if layout == "stacked" and not _has_planes(tables):
            raise InputError("layout='stacked' needs a Multiplex of several layers.")
        content = _content(self._tables, style) | {"layout": layout}
        parts = {
            name: "\n".join((_FOLDER / file).read_text("utf-8") for file in files)
            for name, files in _PARTS.items()
        }
        self.html = Template((_FOLDER / "viewer.html").read_text("utf-8")).substitute(
            parts,
            title=escape(tables.name),
            # No name can end the script element if it has no "<".
            graph=json_text(content).replace("<", "\\u003c"),
        )

    def write(self, path: PathLike) -> None:
        """Save the page, to be opened in any browser.

        Parameters
        ----------
        path
            The file to write, whole or not at all.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> from pathlib import Path
        >>> mw.Layer.from_edges([("TP53", "MDM2")]).show().write("view.html")
        >>> "TP53" in Path("view.html").read_text(encoding="utf-8")
        True
        """
        with output(path) as stream:
            stream.write(self.html.encode())

    def _headline(self) -> str:
        nodes, edges = self._tables.nodes, self._tables.edges
        size = f"{counted(len(nodes), 'node')}, {counted(len(edges), 'edge')}."
        hint = "Display it in a trusted notebook, or save it with .write('view.html')."
        return " ".join(filter(None, [size, self._tables.description, hint]))

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Network view" sandbox="allow-scripts allow-downloads" '
            f'srcdoc="{escape(self.html)}" '
            f'style="width:100%;height:{self._height}px;border:1px solid #d5dae0;'
            'border-radius:6px;box-sizing:border-box"></iframe>'
        )


def _has_planes(tables: GraphTables) -> bool:
    (kind, *others) = tables.structure["kinds"]
    return not others and len(kind["layers"]) > 1


def _content(tables: GraphTables, style: Style) -> dict[str, Any]:
    edges, points = tables.edges, entity_points(tables)
    entities = np.arange(len(points)) if tables.entities is None else tables.entities
    return {
        "title": tables.name,
        "note": tables.description,
        "copies": tables.entities is not None,
        "names": tables.nodes["name"].tolist(),
        "entities": entities.tolist(),
        "positions": positions(tables, points).tolist(),
        # Where the layers are stacked, all the copies of a node have one place.
        "points": np.column_stack([points.real, points.imag]).round(1).tolist(),
        "stackable": _has_planes(tables),
        "attributes": [
            _attribute(column, color=color_rule(tables, name), size=size_rule(tables, name))
            for name, column in tables.nodes.drop(columns="name").items()
        ],
        "edgeAttributes": [
            _attribute(column, color=edge_color_rule(column))
            for name, column in edges.items()
            if name not in EDGE_STRUCTURE
        ],
        "edges": {
            **{name: edges[name].tolist() for name in ("source", "target", "weight")},
            "layer": edges["interaction"].array.codes.tolist(),
            "directed": tables.directions().astype(int).tolist(),
            "coupling": tables.is_coupling().astype(int).tolist(),
        },
        "layers": list(style.edge_color.looks.items()),
        "colorBy": style.color and style.color.column,
        "sizeBy": style.size and style.size.column,
        "shape": _rule(style.shape),
        "plain": {"color": NODE_COLOR, "size": NODE_SIZE},
        "missing": {"node": MISSING_COLOR, "line": EDGE_COLOR},
    }


def _attribute(column: pd.Series, **rules: Discrete | Continuous | None) -> dict[str, Any]:
    looks = {aspect: _rule(rule) for aspect, rule in rules.items()}
    return {"name": column.name, "values": finite(typed(column)).to_pylist(), **looks}


def _rule(rule: Discrete | Continuous | None) -> dict[str, Any] | None:
    if isinstance(rule, Discrete):
        return {"column": rule.column, "pairs": list(rule.looks.items())}
    return None if rule is None else asdict(rule)
