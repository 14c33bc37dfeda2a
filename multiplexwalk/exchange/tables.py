"""The form in which every graph reaches every file format."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class GraphTables:
    """A graph as a node table and an edge table.

    `nodes` is indexed by a unique, readable text id, and has the column `name`. `edges` has the
    columns `source` and `target` (row positions in `nodes`), `weight` and `interaction`, and holds
    an undirected edge once. Any other column is an attribute.
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame
    directed: bool
    name: str = "network"
    # What a reader should know, such as that weak edges were left out.
    description: str = ""
    # JSON values that, with the tables, restore the graph whole.
    structure: dict[str, Any] = field(default_factory=dict)
