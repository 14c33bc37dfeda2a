"""From raw omics tables to layers, with settings that follow from each table's size and type."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from multiplexwalk.checks import counted, preview
from multiplexwalk.errors import InputError, about, warn
from multiplexwalk.graphs.features import GraphRecipe, similarity_graph
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.names import locate, union
from multiplexwalk.omics.preprocessing import Preprocessed, preprocess
from multiplexwalk.omics.values import as_table


def omics_layers(
    tables: Mapping[str, Any], complete_cases: bool, options: dict[str, Any]
) -> dict[str, Layer]:
    layers = {}
    if complete_cases:
        shared = sorted(set.intersection(*(set(t.index) for t in tables.values())))
        tables = {n: t.loc[shared] for n, t in tables.items()}
    for name, table in tables.items():
        with about(f"layer {name!r}"):
            data = preprocess(table)
            n_jobs = options.get("n_jobs")
            default = {
                "n_neighbors": min(15, len(data.samples) // 3 + 1),
                "metric": "correlation" if len(data.features) > 20 else "euclidean",
            }
            recipe = GraphRecipe(**default | {k: v for k, v in options.items() if k != "n_jobs"})
            adjacency, info = similarity_graph(data.values, data.samples, recipe, n_jobs)
            layers[name] = Layer(
                adjacency,
                data.samples,
                info=info | {"data_type": data.data_type},
                record=data.record,
            )
    return layers
