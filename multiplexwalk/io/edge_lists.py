"""From a file of edges to a table of them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview, require_choice
from multiplexwalk.convert.adjacency import WEIGHT_NAMES, first_bad_weight
from multiplexwalk.convert.foreign import tells_more_than_layers
from multiplexwalk.errors import InputError, about
from multiplexwalk.formats import sif
from multiplexwalk.io.cells import plain_spelling, simplified
from multiplexwalk.io.edge_attributes import attribute_columns, typed_attribute
from multiplexwalk.io.edge_columns import Column, Roles, find_roles
from multiplexwalk.io.network_layouts import CHANNELS, Layout, recognise
from multiplexwalk.io.opening import list_text, open_sheet
from multiplexwalk.io.options import Reading, option
from multiplexwalk.io.records import Records
from multiplexwalk.io.sheet import Sheet
from multiplexwalk.io.vocabulary import require_kind
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import Remarks
from multiplexwalk.runtime.staging import PathLike


class Choices(NamedTuple):
    """The options of `read_edges` that say what the cells mean."""

    source_column: Column = None
    target_column: Column = None
    weight_column: Column = None
    layer_column: Column = None
    names_file: PathLike | None = None
    species: str | int | None = None
    channels: bool | Sequence[str] = False
    attributes: bool | Sequence[str] | None = None


def is_sif(path: PathLike) -> bool:
    return ".sif" in Path(str(path).lower()).suffixes


@working("Reading")
def edge_table(
    path: PathLike, how: Reading, given: Choices, *, ragged: bool = False
) -> pd.DataFrame:
    """A SIF's interactions come as its layers."""
    notes = Remarks(str(path))
    if is_sif(path):
        unused = given._replace(layer_column=None, names_file=None, attributes=None)
        if how != Reading() or unused != Choices():
            raise InputError(f"{path}: SIF has no named columns. Leave out the column options.")
        edges = _read_sif(path, notes)
        if given.layer_column is False:
            edges = edges.rename(columns={"layer": "interaction"})
            if given.attributes is False or not tells_more_than_layers(edges, None):
                edges = edges.drop(columns="interaction")
    else:
        with open_sheet(path, how, notes) as sheet:
            require_kind("network", Path(path).name, map(simplified, sheet.header))
            edges = _read_list(sheet, given, ragged, notes)
    if edges.empty:
        raise InputError(f"{path}: there are no edges in it. Check the export.")
    if given.names_file:
        edges = _renamed(edges, given.names_file, notes)
    _flag_lookalikes(edges, notes)
    return edges.reset_index(drop=True)


def _read_sif(path: PathLike, notes: Remarks) -> pd.DataFrame:
    text = list_text(path, notes)
    with about(str(path)):
        tables = sif.parse(text)
    names, (source, target) = tables.nodes.index, tables.ends()
    if len(source) and len(isolated := names.delete(np.r_[source, target])):
        notes.warn(f"left out {counted(len(isolated), 'node')} with no edge: {preview(isolated)}.")
    layer = tables.edges["interaction"].to_numpy()
    return pd.DataFrame({"source": names[source], "target": names[target], "layer": layer})


def _read_list(sheet: Sheet, given: Choices, ragged: bool, notes: Remarks) -> pd.DataFrame:
    layout = recognise(sheet, has_ends=bool(given.source_column or given.target_column))
    named = {simplified(name): j for j, name in enumerate(sheet.header)}
    channels = _channel_columns(named, given)
    asked = (*given[:2], False if channels else given.weight_column, given.layer_column)
    roles = find_roles(sheet, layout, asked, notes)
    further = [*layout.species, *layout.unwanted, *(layout.direction or ())[:1]]
    wanted = [*roles, *map(named.get, further), *(j for own in channels.values() for j in own)]
    # The scores beside the chosen channels are those of other layers.
    wishes = False if channels and given.attributes is None else given.attributes
    kept = attribute_columns(sheet, layout, wishes, roles, wanted)
    wanted += kept.values()
    cells = sheet.read([j for j in dict.fromkeys(wanted) if j is not None], ragged=ragged).text
    cells = _edge_rows(sheet, layout, cells, roles, notes)
    taxa = [named[name] for name in layout.species if name in named]
    cells = _one_species(cells, taxa, given.species, notes)
    edges = pd.DataFrame({role: cells[j] for role, j in roles._asdict().items() if j is not None})
    for role, pattern in zip(Roles._fields, layout.parts, strict=False):
        if pattern and role in edges:
            edges[role] = edges[role].str.extract(pattern, expand=False).fillna("")
    edges = _with_names(edges, notes)
    if layout.direction:
        edges = _directed(edges, cells[named[layout.direction[0]]], *layout.direction[1:])
    if roles.weight is not None:
        edges["weight"] = _weights(sheet, edges["source"], edges["weight"], roles.weight)
    attributes = {
        name: typed_attribute(sheet, layout, cells[j][edges.index]) for name, j in kept.items()
    }
    if not tells_more_than_layers(pd.DataFrame(attributes), edges.get("layer")):
        attributes.pop("interaction", None)
    if "weight" not in edges and not channels and {*map(simplified, attributes)} & {*WEIGHT_NAMES}:
        edges["weight"] = 1.0  # or else that attribute would be taken for the weight
    layers = []
    for name, columns in channels.items():
        weights = np.max(
            [_weights(sheet, edges["source"], cells[j][edges.index], j) for j in columns], axis=0
        )
        layers.append(edges.assign(weight=weights, layer=name).assign(**attributes)[weights > 0])
    return pd.concat(layers) if layers else edges.assign(**attributes)


def _channel_columns(named: dict[str, int], given: Choices) -> dict[str, list[int]]:
    if not given.channels:
        return {}
    if given.weight_column or given.layer_column:
        raise InputError(
            "the channels are the layers and their weights. Leave out the columns of those."
        )
    columns = {
        c: [j for name, j in named.items() if re.fullmatch(p, name)] for c, p in CHANNELS.items()
    }
    if not (found := {channel: own for channel, own in columns.items() if own}):
        raise InputError(
            "it has none of STRING's channels. Download protein.links.detailed, or leave out "
            f"{option('channels')}."
        )
    chosen = [given.channels] if isinstance(given.channels, str) else given.channels
    for channel in () if chosen is True else chosen:
        require_choice("a channel", channel, found)
    return found if chosen is True else {channel: found[channel] for channel in chosen}


def _edge_rows(
    sheet: Sheet, layout: Layout, cells: pd.DataFrame, roles: Roles, notes: Remarks
) -> pd.DataFrame:
    source, target = cells[roles.source], cells[roles.target]
    # Files joined with `cat` repeat their header.
    is_out = source.isin([sheet.header[roles.source] or "source"]) & target.isin(
        [sheet.header[roles.target] or "target"]
    )
    if layout.ends_at:
        is_out |= source.isin([layout.ends_at]).cummax()
    for j in cells:
        if pattern := layout.unwanted.get(simplified(sheet.header[j])):
            if (found := cells[j].str.fullmatch(pattern, case=False)).any():
                notes.note(f"left out {counted(found.sum(), 'row')} marked {sheet.header[j]!r}.")
            is_out |= found
    return cells[~is_out] if is_out.any() else cells


def _one_species(
    cells: pd.DataFrame, columns: list[int], chosen: str | int | None, notes: Remarks
) -> pd.DataFrame:
    """Species share gene symbols, so their networks would merge."""
    if chosen is not None and len(columns) < 2:
        raise InputError(f"it names no species. Leave out {option('species')}.")
    if len(columns) < 2 or chosen == "all" or cells.empty:
        return cells
    first, second = (cells[j].str.extract(r"(-?\d+)", expand=False).fillna("") for j in columns)
    counts = first[first == second].value_counts()
    if (chosen is None and 2 * counts.head(1).sum() <= len(cells)) or (
        chosen is not None and str(chosen) not in counts
    ):
        raise InputError(
            f"it holds the species {preview(counts.index)}, by taxonomy id. Choose one, as with "
            f"{option('species', counts.index[0] if len(counts) else 'all')}, or keep 'all'."
        )
    species = str(chosen or counts.index[0])
    is_kept = (first == species) & (second == species)
    if not is_kept.all():
        (notes.note if chosen else notes.warn)(
            f"kept the edges within the species {species}, and left out {(~is_kept).sum():,} "
            f"others. Choose with {option('species')}."
        )
    return cells[is_kept]


def _with_names(edges: pd.DataFrame, notes: Remarks) -> pd.DataFrame:
    # BioGRID writes - for a node that has no symbol, and Excel #N/A for a failed look-up.
    nameless = ["", "-", "#N/A"]
    unusable = edges["source"].isin(nameless) | edges["target"].isin(nameless)
    unusable |= edges["source"].isin([n for n in edges["source"].unique().tolist() if n[:1] == "#"])
    if unusable.any():
        notes.warn(
            f"left out {counted(unusable.sum(), 'edge')} commented out or with a nameless node, "
            f"on line {preview(edges.index[unusable])}."
        )
        edges = edges[~unusable].copy()
    if "layer" in edges and (blank := edges["layer"].isin([""])).any():
        raise InputError(f"line {blank.idxmax()} has no layer. Fill it in or remove the line.")
    return edges


def _directed(
    edges: pd.DataFrame, signs: pd.Series, backwards: str, both_ways: str
) -> pd.DataFrame:
    signs = signs[edges.index]
    is_turned = signs.str.fullmatch(backwards) & bool(backwards)
    source, target = edges["source"], edges["target"]
    edges = edges.assign(
        source=source.mask(is_turned, target), target=target.mask(is_turned, source)
    )
    is_directed = ~signs.str.fullmatch(both_ways, case=False)
    # Only a column that says "directed" in so many words is worth keeping if it never differs.
    is_stated = signs.str.fullmatch("true|1", case=False).any()
    return edges.assign(directed=is_directed) if is_stated or not is_directed.all() else edges


def _weights(sheet: Sheet, sources: pd.Series, cells: pd.Series, column: int) -> np.ndarray:
    name = sheet.header[column] or str(column + 1)
    records = Records(pd.DataFrame({"": sources, name: cells}), sheet.delimiter, sheet.how)
    weights = records.numbers(name)
    if (position := first_bad_weight(weights)) is not None:
        raise InputError(
            f"{records.place(position)}, column {name!r}: a weight must be a finite number, zero "
            f"or more; found {cells.iloc[position]!r}. Correct it, or ignore the weights with "
            "weight_column=False (--weight-column none)."
        )
    return weights


def _renamed(edges: pd.DataFrame, path: PathLike, notes: Remarks) -> pd.DataFrame:
    """By a table of ids and names, such as STRING's protein.info."""
    with open_sheet(path, Reading(), notes) as sheet:
        if len(sheet.header) < 2:
            raise InputError("expected a column of ids and one of names; found one column.")
        sheet.use_top_as_data()  # a header names no node, and so does no harm
        cells = sheet.read([0, 1], ragged=True).text
        cells = cells[cells[1] != ""].drop_duplicates()
        if not cells[0].is_unique:
            repeated = preview(cells[0][cells[0].duplicated()].unique(), 3)
            raise InputError(f"{repeated} has several names. Of STRING's files, use protein.info.")
    names = cells.set_index(0)[1]
    ends = {end: edges[end].map(names) for end in ("source", "target")}
    unnamed = pd.concat([edges[end][own.isna()] for end, own in ends.items()]).unique()
    if all(own.isna().all() for own in ends.values()):
        raise InputError(f"{path} names none of the nodes, such as {preview(unnamed, 3)}.")
    if len(unnamed):
        notes.warn(
            f"{path} lacks {counted(len(unnamed), 'id')}, which stay: {preview(unnamed, 3)}."
        )
    return edges.assign(**{end: own.fillna(edges[end]) for end, own in ends.items()})


def _flag_lookalikes(edges: pd.DataFrame, notes: Remarks) -> None:
    """Case tells some fly genes apart, so such names are reported and not merged."""
    spellings: dict[str, str] = {}
    names = sorted({*edges["source"].unique().tolist(), *edges["target"].unique().tolist()})
    firsts = [spellings.setdefault(plain_spelling(name), name) for name in names]
    if pairs := [f"{a} and {b}" for a, b in zip(firsts, names, strict=True) if a != b]:
        notes.warn(f"names spelled almost alike are separate nodes: {preview(pairs, 3)}.")
