"""Reading edge lists: plain ones, SIF, and those of known databases."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from multiplexwalk.io.edge_columns import Column
from multiplexwalk.io.edge_lists import Choices, edge_table, is_sif
from multiplexwalk.io.options import Header, Reading, Worksheet
from multiplexwalk.runtime.staging import PathLike


def read_edges(
    path: PathLike,
    *,
    source_column: Column = None,
    target_column: Column = None,
    weight_column: Column = None,
    layer_column: Column = None,
    names_file: PathLike | None = None,
    species: str | int | None = None,
    channels: bool | Sequence[str] = False,
    attributes: bool | Sequence[str] | None = None,
    header: Header = None,
    sheet: Worksheet = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    r"""Read an edge list as a table for `Layer.from_edges`.

    Repeated edges stay as they are. Those that are commented out or have a nameless node are left
    out, with a warning.

    Parameters
    ----------
    path
        A list with or without a header, SIF, or a download from a known database, such as STRING,
        BioGRID or IntAct.
    source_column, target_column, weight_column, layer_column
        The columns to use, by heading or by number from 1, where the file leaves doubt. False
        ignores the weights or the layers.
    names_file
        A table of ids and the names that replace them, such as STRING's `protein.info`.
    species
        In BioGRID's files and PSI-MITAB, the taxonomy id to keep, or "all". By default that of
        most edges.
    channels
        Make a layer of each of STRING's kinds of evidence, or of those in a list: "neighborhood",
        "fusion", "cooccurrence", "coexpression", "experiments", "database" and "textmining".
    attributes
        The further columns to keep, which become edge attributes: a list, True for all that have a
        heading, or False for none. By default all, but of a known database those of its evidence.
    header
        The header's line, counted from 1, or False if there is none.
    sheet, decimal
        As in `read_table`.

    Returns
    -------
    pandas.DataFrame
        The columns `source` and `target`, which are text, and those of `weight`, `layer` and
        `directed` that the file has; then the attributes. `read_layers` splits the edges by
        `layer`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> _ = Path("ppi.csv").write_text("gene1,gene2,score\nTP53,MDM2,0.9\nTP53,ATM,0.4\n")
    >>> mw.read_edges("ppi.csv")
      source target  weight
    0   TP53   MDM2     0.9
    1   TP53    ATM     0.4
    """
    layer = False if is_sif(path) and layer_column is None else layer_column
    given = Choices(
        source_column,
        target_column,
        weight_column,
        layer,
        names_file,
        species,
        channels,
        attributes,
    )
    return edge_table(path, Reading(header, sheet, decimal), given)


def read_layers(
    path: PathLike,
    *,
    source_column: Column = None,
    target_column: Column = None,
    weight_column: Column = None,
    layer_column: Column = None,
    names_file: PathLike | None = None,
    species: str | int | None = None,
    channels: bool | Sequence[str] = False,
    attributes: bool | Sequence[str] | None = None,
    header: Header = None,
    sheet: Worksheet = None,
    decimal: str | None = None,
) -> dict[str, pd.DataFrame]:
    r"""Read an edge list as one table for each value of its layer column.

    Parameters
    ----------
    path
        Any file that `read_edges` takes. The layers of a SIF are its interactions, if it has
        several. A file without layers is one layer, named after the file.
    source_column, target_column, weight_column, layer_column, names_file, species, channels
        As in `read_edges`.
    attributes, header, sheet, decimal
        As in `read_edges`.

    Returns
    -------
    dict of str to pandas.DataFrame
        Each layer's `source`, `target` and any `weight` and attributes, in the order of the file.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> text = "source,target,layer\nTP53,MDM2,ppi\nTP53,ATM,ppi\nATM,CHEK2,pathway\n"
    >>> _ = Path("edges.csv").write_text(text)
    >>> {name: len(edges) for name, edges in mw.read_layers("edges.csv").items()}
    {'ppi': 2, 'pathway': 1}
    """
    given = Choices(
        source_column,
        target_column,
        weight_column,
        layer_column,
        names_file,
        species,
        channels,
        attributes,
    )
    edges = edge_table(path, Reading(header, sheet, decimal), given)
    if "layer" not in edges or (is_sif(path) and edges["layer"].nunique() == 1):
        return {Path(path).name.partition(".")[0]: edges.drop(columns="layer", errors="ignore")}
    layers = edges.drop(columns="layer").groupby(edges["layer"], sort=False)
    return {str(name): own.dropna(axis=1, how="all").reset_index(drop=True) for name, own in layers}
