"""Layers that name their genes in unlike ways: noticing them, and bringing them together."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview, require_type
from multiplexwalk.errors import InputError
from multiplexwalk.gene_ids.matching import human_symbols
from multiplexwalk.graphs.editing import renamed_rows
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.runtime.remarks import warn

# Two layers belong together if they share this part of the smaller one's nodes.
_LEAST_OVERLAP = 0.2


def to_gene_symbols[Genes: (Layer, Multiplex)](graph: Genes) -> Genes:
    """Rename the human genes of a graph to their approved symbols, so that its layers meet.

    Each layer may have another kind of id that `gene_symbols` knows. Nodes that are the same gene
    become one, with the largest weight of each edge. An id that is unknown or ambiguous stays as it
    is, as does a layer that is not mostly of human genes. A warning says what changed.

    Parameters
    ----------
    graph
        A `Layer` or a `Multiplex`.

    Returns
    -------
    Layer or Multiplex
        The graph under the new names.

    Examples
    --------
    >>> import multiplexwalk as mw, warnings
    >>> ppi = mw.Layer.from_edges([("TP53", "MDM2")])
    >>> pathway = mw.Layer.from_edges([(7157, 472)])
    >>> with warnings.catch_warnings(action="ignore"):
    ...     genes = mw.to_gene_symbols(mw.Multiplex({"ppi": ppi, "pathway": pathway}))
    >>> sorted(genes.nodes)
    ['ATM', 'MDM2', 'TP53']
    """
    advice = "Of a Heterogeneous network, convert the genes before you join the kinds."
    require_type(graph, Layer | Multiplex, "a Layer or a Multiplex", advice)
    if isinstance(graph, Layer):
        return _with_symbols(graph, "the layer")[0]
    layers, renamings = {}, []
    for name, layer in graph.items():
        layers[name], names = _with_symbols(layer, f"layer {name!r}")
        renamings.append(pd.Series(names, layer.nodes, dtype=object))
    names = pd.concat(renamings)
    attributes = renamed_rows(graph.attributes.loc[names.index], names)
    return Multiplex(layers, graph.coupling, attributes=attributes)


def _with_symbols(layer: Layer, subject: str) -> tuple[Layer, pd.Index]:
    """The renamed layer, and the new name of each of its old nodes."""
    old = layer.nodes.tolist()
    symbols = human_symbols(old)
    if symbols is None:
        warn(f"{subject} is left as it is: most of {preview(old, 3)} are not ids of human genes.")
        return layer, layer.nodes
    names = pd.Index([symbol or str(name) for name, symbol in zip(old, symbols, strict=True)])
    if names.equals(layer.nodes):
        return layer, names
    renamed = layer.relabel(dict(zip(old, names.tolist(), strict=True)))
    n_renamed = sum(symbol not in (None, name) for name, symbol in zip(old, symbols, strict=True))
    unknown = [name for name, symbol in zip(old, symbols, strict=True) if symbol is None]
    warn(
        f"{subject}: renamed {n_renamed:,} of {counted(len(old), 'node')}, and merged "
        f"{len(old) - len(renamed):,}."
        + (f" Unknown or ambiguous, and kept: {preview(unknown)}." if unknown else "")
    )
    return renamed, names


def require_like_ids(multiplex: Multiplex) -> None:
    """Refuse layers that have the same genes under other ids. Warn of any that barely meet."""
    presence = multiplex.presence.loc[:, lambda table: table.any()]
    if presence.shape[1] < 2:
        return
    is_present = presence.to_numpy(float)
    shared, sizes = is_present.T @ is_present, is_present.sum(axis=0)
    meets = shared >= _LEAST_OVERLAP * np.minimum.outer(sizes, sizes)
    is_joined = np.linalg.matrix_power(meets, len(meets))[sizes.argmax()]
    if is_joined.all():
        return
    name = presence.columns[np.where(is_joined, 0, sizes).argmax()]
    ours = presence.index[presence[name]].tolist()
    theirs = presence.index[presence.loc[:, is_joined].any(axis=1)].tolist()
    n_shared = len(set(ours) & set(theirs))
    common = f"only {n_shared:,} of its {len(ours):,} nodes" if n_shared else "no node"
    found = (
        f"layer {name!r} shares {common} "
        f"with {preview(presence.columns[is_joined])}: it has {preview(ours, 3)}, "
        f"beside {preview(theirs, 3)}."
    )
    remedies: dict[str, Callable[[Sequence[Hashable]], Sequence[Hashable] | None]] = {
        "They are the same genes under other ids. Convert them with mw.to_gene_symbols(network), "
        "or --gene-symbols.": human_symbols,
        "The names differ in case or type, as those of mouse and human genes do. Give every layer "
        "the same spelling, or the orthologues of one species.": _as_text,
    }
    for advice, rename in remedies.items():
        n_meeting = len(set(rename(ours) or ()) & set(rename(theirs) or ()) - {None})
        if n_meeting > n_shared and n_meeting >= _LEAST_OVERLAP * min(len(ours), len(theirs)):
            raise InputError(f"{found} {advice}")
    warn(f"{found} Use one kind of id in all.")


def _as_text(names: Sequence[Hashable]) -> list[str]:
    return [str(name).casefold() for name in names]
