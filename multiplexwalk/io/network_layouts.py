"""What the columns mean in the files of known databases. Column names are simplified."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from multiplexwalk.io.cells import simplified
from multiplexwalk.io.sheet import Sheet


class Layout(NamedTuple):
    # The columns by which it is known, of which the first two hold the nodes.
    signs: tuple[str, ...] = ()
    # For a file without a header: the pattern of a row, and the names of its columns.
    row: str = ""
    names: tuple[str, ...] = ()
    # Whether a column with a usual name for weights holds them.
    is_weighted: bool = True
    # The patterns whose group is the source's name, the target's, and the weight.
    parts: tuple[str, str, str] = ("", "", "")
    # The columns of each end's species.
    species: tuple[str, ...] = ()
    # By column, the pattern of the rows that are no edges.
    unwanted: Mapping[str, str] = {}
    # A column, and the patterns of its edges that run backwards and of those that run both ways.
    direction: tuple[str, str, str] | None = None
    # The first column of a second table, below the edges.
    ends_at: str | None = None
    # The columns that become edge attributes unasked, or None for all that are left.
    attributes: tuple[str, ...] | None = None


_ACCESSION = r'^[^:|]*:"?([^|"(]+)'
_MITAB = Layout(
    ("idsinteractora", "idsinteractorb"),
    row=r"([\w /-]+:[^\t]+\t){2}([^\t]*\t){7}(taxid:|-\t).*",
    names=(
        *("idsinteractora", "idsinteractorb", *[""] * 4, "interactiondetectionmethods", ""),
        *("publicationidentifiers", "taxidinteractora", "taxidinteractorb", "interactiontypes"),
        *("", "", "confidencevalues", *[""] * 20, "negative"),
    ),
    parts=(_ACCESSION, _ACCESSION, r"(?:miscore|^score):([\d.eE+-]+)"),
    species=("taxidinteractora", "taxidinteractorb"),
    unwanted={"negative": "true"},
    attributes=("interactiondetectionmethods", "publicationidentifiers", "interactiontypes"),
)
_BIOGRID = Layout(
    ("officialsymbolinteractora", "officialsymbolinteractorb"),
    is_weighted=False,  # each study scores on its own scale
    species=("organisminteractora", "organisminteractorb"),
    attributes=("experimentalsystem", "experimentalsystemtype", "pubmedid", "publicationsource"),
)
_CYTOSCAPE = (r"^(.+?) \(.+\) .", r" \(.+\) (.+)$", "")
LAYOUTS = (
    _MITAB,
    _MITAB._replace(signs=("idinteractora", "idinteractorb", "altidsinteractora"), row=""),
    _BIOGRID._replace(
        signs=(*_BIOGRID.signs, "organismidinteractora"),
        species=("organismidinteractora", "organismidinteractorb"),
    ),
    _BIOGRID,
    _BIOGRID._replace(
        signs=("officialsymbola", "officialsymbolb"), species=("organismaid", "organismbid")
    ),
    Layout(  # HIPPIE
        ("entrez1", "entrez2", "score"),
        row=r"([^\t]*\t\d*\t){2}[\d.]+\t(experiments|pmids|sources|species):.*",
        names=("uniprot1", "entrez1", "uniprot2", "entrez2", "score", "evidence"),
        attributes=("evidence",),
    ),
    Layout(  # TRRUST
        ("factor", "target", "pmid"),
        row=r"([^\t]+\t){2}(Activation|Repression|Unknown)\t[\d;]+",
        names=("factor", "target", "mode", "pmid"),
    ),
    Layout(  # Reactome's functional interactions
        ("gene1", "gene2", "annotation", "direction"),
        direction=("direction", "[<|]-", "-|[<|]-[>|]"),
    ),
    Layout(  # Pathway Commons
        ("participanta", "participantb", "interactiontype"),
        direction=("interactiontype", "", "in-complex-with|interacts-with|neighbor-of|reacts-with"),
        ends_at="PARTICIPANT",
        attributes=("interactiontype", "interactiondatasource", "interactionpubmedid"),
    ),
    Layout(  # OmniPath
        ("sourcegenesymbol", "targetgenesymbol", "isdirected"),
        direction=("isdirected", "", "false|0"),
        attributes=("isstimulation", "isinhibition", "sources", "references"),
    ),
    Layout(("source", "target", "directed"), direction=("directed", "", "false|0")),
    Layout(("sharedname", "sharedname"), row=".* \\(.+\\) .*", parts=_CYTOSCAPE),
    Layout(("name", "name"), row=".* \\(.+\\) .*", parts=_CYTOSCAPE),
)
PLAIN = Layout()
# STRING's kinds of evidence, and their names in its downloads and in its web export.
CHANNELS = {
    "neighborhood": "neighborhood(transferred|onchromosome)?",
    "fusion": "(gene)?fusion",
    "cooccurrence": "(phylogenetic)?cooccurr?ence",
    "coexpression": "coexpression(transferred)?",
    "experiments": "experiment(al|s|stransferred|allydeterminedinteraction)",
    "database": "database(transferred|annotated)?",
    "textmining": "(automated)?textmining(transferred)?",
}


def recognise(sheet: Sheet, *, has_ends: bool) -> Layout:
    """The file's layout. With the ends in columns of their own, none is looked for within one."""
    present = set(map(simplified, sheet.header))
    first = "\t".join(sheet.head[0].cells) if sheet.head else ""
    for layout in LAYOUTS:
        is_in_one_column = layout.signs[0] == layout.signs[1]
        if is_in_one_column and (has_ends or not re.match(layout.row, first)):
            continue
        if present.issuperset(layout.signs):
            return layout
        if layout.names and re.fullmatch(layout.row, "\t".join(sheet.rows[0].cells)):
            sheet.place_header(False)
            sheet.header = [*layout.names, *sheet.header][: len(sheet.header)]
            return layout
    return PLAIN
