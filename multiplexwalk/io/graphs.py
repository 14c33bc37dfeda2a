"""Reading a network file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from multiplexwalk.convert import returned, stored
from multiplexwalk.convert.foreign import Attribute, interpret
from multiplexwalk.convert.restore import AlteredError, restore
from multiplexwalk.errors import InputError, about
from multiplexwalk.formats import cx2, cyjs, gml, graphml, sif
from multiplexwalk.formats.cells import split_name
from multiplexwalk.formats.graph_tables import GraphTables
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.network import Network, assemble
from multiplexwalk.io.edge_columns import Column
from multiplexwalk.io.edges import read_layers
from multiplexwalk.io.opening import list_text
from multiplexwalk.io.options import Header, Worksheet
from multiplexwalk.io.source import open_bytes
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import Remarks, warn
from multiplexwalk.runtime.staging import PathLike

_READERS = {
    ".graphml": graphml.read,
    ".xml": graphml.read,
    ".cx2": cx2.read,
    ".cyjs": cyjs.read,
    ".gml": gml.read,
}
_UNREAD = {
    ".cx": "CX, version 1. Save it as CX2, from Cytoscape or NDEx",
    ".xgmml": "XGMML. Open it in Cytoscape, and save it as CX2 or GraphML",
    ".cys": "a Cytoscape session. Open it, and export the network as CX2 or GraphML",
    ".gexf": "GEXF. Open it in Gephi, and save it as GraphML",
}


@working("Reading")
def read_graph(
    path: PathLike,
    *,
    directed: bool | None = None,
    weight: Attribute = None,
    layer: Attribute = None,
    source_column: Column = None,
    target_column: Column = None,
    names_file: PathLike | None = None,
    species: str | int | None = None,
    channels: bool | Sequence[str] = False,
    attributes: bool | Sequence[str] | None = None,
    header: Header = None,
    sheet: Worksheet = None,
    decimal: str | None = None,
) -> Network:
    r"""Read a network file, whether multiplexwalk or another program wrote it.

    Parameters
    ----------
    path
        `.mwz`, GraphML, CX2, `.cyjs`, GML or SIF, gzipped or not, as its suffix tells. Any other
        file is a table of edges, as `read_edges` takes.
    directed
        Whether the edges have a direction. By default what the file says. SIF says none, and a
        table or a file from Cytoscape Desktop only in a column `directed`.
    weight
        The edge attribute or column with the weights: by default "weight". False makes them 1.
    layer
        The edge attribute or column that names the layers: by default "layer" or "interaction".
        False gives one layer.
    source_column, target_column, names_file, species, channels, attributes, header, sheet, decimal
        For a table, as in `read_edges`.

    Returns
    -------
    Layer, Multiplex or Heterogeneous
        `.mwz`, GraphML, CX2 and `.cyjs` from `write` give back the graph that was written, unless
        an option is given. Otherwise the result is a Multiplex if the edges name several layers,
        and else a Layer.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> _ = Path("genes.sif").write_text("TP53 binds MDM2\nATM activates TP53\n")
    >>> list(mw.read_graph("genes.sif"))
    ['binds', 'activates']
    >>> mw.read_graph("genes.sif", layer=False, directed=True)
    <Layer: 3 nodes, 2 directed edges>
    """
    path = Path(path).expanduser()
    suffix = split_name(path)[1]
    if suffix in _UNREAD:
        raise InputError(f"{path}: this is {_UNREAD[suffix]}.")
    options = {
        "source_column": source_column,
        "target_column": target_column,
        "names_file": names_file,
        "species": species,
        "channels": channels or None,
        "attributes": attributes,
        "header": header,
        "sheet": sheet,
        "decimal": decimal,
    }
    given = {name: value for name, value in options.items() if value is not None}
    if suffix not in (*_READERS, ".sif", stored.SUFFIX):
        return _from_edge_list(
            path, directed, given | {"weight_column": weight, "layer_column": layer}
        )
    if given:
        raise InputError(f"{path} is no table. Leave out {', '.join(given)}.")
    if suffix == stored.SUFFIX:
        if (directed, weight, layer) != (None, None, None):
            raise InputError(f"{path} holds a whole graph. Leave out directed, weight and layer.")
        with open_bytes(path) as stream, parsing(suffix):
            return assemble(stored.read(stream))
    tables = _read_tables(path, suffix)
    with about(str(path)):
        if tables.structure and (directed, weight, layer) == (None, None, None):
            try:
                return assemble(restore(tables))
            except AlteredError:
                warn(
                    f"{path} was changed after multiplexwalk wrote it. Its nodes, edges and "
                    "attributes were read, but not its coupling or how it was made."
                )
        if directed is None:
            tables = returned.with_true_directions(tables)
        if layer is None and returned.has_kinds(tables):
            return assemble(returned.heterogeneous(tables, weight, directed))
        return assemble(interpret(tables, weight=weight, layer=layer, directed=directed))


def _read_tables(path: Path, suffix: str) -> GraphTables:
    if suffix == ".sif":
        text = list_text(path, Remarks(str(path)))
        with about(str(path)):
            return sif.parse(text)
    with open_bytes(path) as stream, parsing(suffix):
        return _READERS[suffix](stream)


@contextmanager
def parsing(suffix: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (JSONDecodeError, ExpatError) as error:
        raise InputError(
            f"this is cut short, or is not {suffix} at all ({error}). Export it again."
        ) from None
    # To zipfile, damage can look like a feature that it lacks, which is a RuntimeError.
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        found = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"this is not valid {suffix} ({found}). Export it again.") from None


def _from_edge_list(path: Path, directed: bool | None, options: dict[str, Any]) -> Network:
    layers = {}
    for name, edges in read_layers(path, **options).items():
        has_arrows = "directed" in edges and bool(edges["directed"].any())
        with about(str(path)):
            layers[name] = Layer.from_edges(
                edges, directed=has_arrows if directed is None else directed
            )
    return Multiplex(layers) if len(layers) > 1 else next(iter(layers.values()))
