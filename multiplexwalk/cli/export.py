"""`multiplexwalk export`: a network file in another format."""

from pathlib import Path

import click

import multiplexwalk as mw
from multiplexwalk.cli import reading
from multiplexwalk.cli.common import quiet_option, say, step


@click.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.argument("target", type=click.Path(path_type=Path))
@click.option(
    "--view",
    type=click.Choice(["auto", "copies", "merged"]),
    default="auto",
    help="A multiplex with a node for each layer copy, or one node for all of them.",
)
@click.option(
    "--neighbors",
    type=click.IntRange(min=1),
    metavar="N",
    help="Keep each node's N strongest edges in each layer.  [default: all edges]",
)
@click.option("--color", metavar="ATTRIBUTE", help="Colour nodes by this, in .cx2 and .html.")
@click.option("--size", metavar="ATTRIBUTE", help="Size nodes by this, in .cx2 and .html.")
@click.option(
    "--directed/--undirected",
    default=None,
    help="Read another program's edges so.  [default: as the file says]",
)
@click.option(
    "--weight",
    metavar="ATTRIBUTE",
    help="Read another program's weights from this edge attribute.  [default: weight]",
)
@reading.reading_options(reading.NETWORKS)
@quiet_option
def export(
    source: Path,
    target: Path,
    neighbors: int | None,
    directed: bool | None,
    weight: str | None,
    view: str,
    color: str | None,
    size: str | None,
    **parsed: object,
) -> None:
    """Convert a network file. Each file's suffix names its format.

    SOURCE is .mwz, .graphml, .cx2, .cyjs, .gml, .sif or a table of edges. TARGET is .mwz (compact
    and quick to read), .cx2 (for Cytoscape, with layout and style), .graphml, .cyjs, .sif, .html
    (an interactive page), .tsv (edges) or .nodes.tsv.

    \b
    Example:  multiplexwalk export out/fused.graphml out/fused.cx2
    """
    source, target = source.expanduser(), target.expanduser()
    if source.exists() and target.exists() and target.samefile(source):
        raise mw.InputError(f"{target} is the input. Give the output another name.")
    step(f"Reading {source}")
    given = reading.graph_options(
        reading.chosen(reading.NETWORKS, parsed, ["source"]), "source", ["source"]
    )
    graph = mw.read_graph(source, directed=directed, weight=given.pop("weight", weight), **given)
    step(f"Writing {target}")
    graph.write(target, view=view, n_neighbors=neighbors, color=color, size=size)
    say(f"Wrote {target}")
