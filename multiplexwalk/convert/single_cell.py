"""Features from AnnData and MuData, and graphs back into them for scanpy."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted, preview, require_choice, require_extra, require_unique
from multiplexwalk.convert.parts import GraphParts, LayerParts
from multiplexwalk.convert.tabulation import tabulate
from multiplexwalk.errors import InputError, about
from multiplexwalk.numerics.sparse import relabel, symmetrize, with_data, without_diagonal
from multiplexwalk.omics.matrix import FeatureMatrix, Table, as_features
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.view.layout import entity_points

if TYPE_CHECKING:
    from anndata import AnnData
    from mudata import MuData


def modalities_of(data: "MuData | Mapping[str, AnnData]") -> Mapping[str, "AnnData"]:
    modalities = getattr(data, "mod", data)
    if not isinstance(modalities, Mapping):
        raise InputError(
            f"expected a MuData or a mapping of names to AnnData; found a {type(data).__name__}. "
            "For one AnnData, use Layer.from_anndata."
        )
    return modalities


def modality_tables(
    modalities: Mapping[str, "AnnData"], use: str | Mapping[str, str] | None
) -> dict[str, FeatureMatrix]:
    uses = _by_modality(modalities, use)
    for name in uses:
        require_choice("each key of use", name, modalities)
    tables = {}
    for name, modality in modalities.items():
        with about(f"layer {name!r}"):
            tables[name] = feature_table(modality, uses.get(name))
    return tables


def data_types(
    modalities: Mapping[str, "AnnData"],
    use: str | Mapping[str, str] | None,
    stated: str | Mapping[str, str | None] | None,
) -> dict[str, str | None]:
    """The `stated` types, and "components" for embeddings, which scanpy names X_pca and so on."""
    uses = _by_modality(modalities, use)
    embedded: dict[str, str | None] = {
        name: "components"
        for name, data in modalities.items()
        if uses.get(name) in data.obsm and str(uses[name]).startswith("X_")
    }
    return embedded | {name: t for name, t in _by_modality(modalities, stated).items() if t}


def _by_modality(
    modalities: Mapping[str, "AnnData"], given: str | Mapping[str, str | None] | None
) -> Mapping[str, str | None]:
    return given if isinstance(given, Mapping) else dict.fromkeys(modalities, given)


def feature_table(data: "AnnData", use: str | None) -> FeatureMatrix:
    """X, or the entry of `layers` or `obsm` that `use` names."""
    table = as_features(_matrix(data, use), data.obs_names)
    return replace(table, features=data.var_names) if use in (None, *data.layers) else table


def _matrix(data: "AnnData", use: str | None) -> Table:
    if not hasattr(data, "obs_names") or hasattr(data, "mod"):
        raise InputError(
            f"expected an AnnData; found a {type(data).__name__}. "
            "For a MuData, use Multiplex.from_mudata."
        )
    require_unique(data.obs_names, "obs_names")
    if use is not None:
        # Newer versions of anndata list X among the layers, under None.
        require_choice("use", use, [key for key in (*data.layers, *data.obsm) if key is not None])
        return data.layers[use] if use in data.layers else data.obsm[use]
    if data.X is None:
        raise InputError("X is empty. Name one of its layers or obsm entries with use=.")
    return data.X[:] if data.isbacked else data.X


@working("Converting")
def annotated(graph: GraphParts, data: "AnnData | MuData | None", key: str) -> "AnnData | MuData":
    """A copy of `data`, or a new AnnData, that holds each layer of `graph` as scanpy expects."""
    if graph.graph_class == "Heterogeneous":
        raise InputError("AnnData holds one kind of node. Convert one: network[kind].to_anndata().")
    multiplex, is_lone = graph.kinds[None], graph.graph_class == "Layer"
    owner = graph.layers[0] if is_lone else multiplex
    attributes = pd.DataFrame(owner.attributes, owner.nodes)
    attributes = attributes.set_axis(owner.nodes.astype(str)).rename(columns=str)
    require_unique(attributes.index, "node names, as text,")
    if data is None:
        data = require_extra("anndata", "anndata").AnnData(obs=attributes)
    else:
        _require_match(attributes.index, data)
        data = data.copy()
        for name, column in attributes.items():
            if name not in data.obs:
                data.obs[name] = column
    for name, layer in multiplex.layers.items():
        _store(layer, data, key if is_lone else str(name))
    return data


def _require_match(nodes: pd.Index, data: "AnnData | MuData") -> None:
    if not hasattr(data, "obsp"):
        raise InputError(f"expected an AnnData or a MuData; found a {type(data).__name__}.")
    require_unique(data.obs_names, "obs_names")
    lacking, extra = data.obs_names.difference(nodes), nodes.difference(data.obs_names)
    if len(extra) == len(nodes):
        raise InputError(
            f"obs_names ({preview(data.obs_names, 3)}) names none of the nodes "
            f"({preview(nodes, 3)})."
        )
    if len(lacking):
        warn(
            f"{counted(len(lacking), 'observation')} not in the graph got no neighbours: "
            f"{preview(lacking)}. Drop them before clustering."
        )
    if len(extra):
        warn(f"Left out {counted(len(extra), 'node')} that obs_names lacks: {preview(extra)}.")


def _store(layer: LayerParts, data: "AnnData | MuData", key: str) -> None:
    rows = data.obs_names.get_indexer(layer.nodes.astype(str))
    links = symmetrize(without_diagonal(relabel(layer.adjacency, rows, data.n_obs)))
    points = np.zeros(data.n_obs, dtype=complex)
    points[rows[rows >= 0]] = entity_points(tabulate(GraphParts.of_layer(layer)))[rows >= 0]
    # A copy, as umap changes the graph in place; scanpy still wants the matrix class.
    data.obsp[f"{key}_connectivities"] = sparse.csr_matrix(links, copy=True)
    # PAGA reads which cells are neighbours from here. The strongest link is the shortest.
    lengths = with_data(links, 1 + np.log(links.data.max(initial=1e-300)) - np.log(links.data))
    data.obsp[f"{key}_distances"] = sparse.csr_matrix(lengths, copy=True)
    data.obsm[f"X_{key}"] = np.column_stack([points.real, points.imag])
    data.uns[key] = {
        "connectivities_key": f"{key}_connectivities",
        "distances_key": f"{key}_distances",
        "params": {
            "method": "umap",
            "use_rep": f"X_{key}",
            "n_neighbors": round(links.nnz / data.n_obs),
        },
    }
