"""GML, as igraph, networkx and yEd write it. It is only read."""

from typing import IO

from multiplexwalk.formats.graph_tables import GraphTables, table_of


def read(stream: IO[bytes]) -> GraphTables:
    import networkx as nx

    try:
        graph = nx.parse_gml(stream.read().decode(), label=None)
    except nx.NetworkXError as error:
        raise ValueError(error) from error
    edges = list(graph.edges(data=True))
    nodes = table_of([_flat(own) for own in graph.nodes.values()]).set_axis(list(map(str, graph)))
    ends = [str(edge[0]) for edge in edges], [str(edge[1]) for edge in edges]
    return GraphTables.parsed(
        nodes, table_of([_flat(e[2]) for e in edges]), ends, graph.is_directed(), {}
    )


def _flat(attributes: dict[str, object]) -> dict[str, object]:
    """Without the nested ones, which describe the drawing."""
    return {name: one for name, one in attributes.items() if not isinstance(one, dict | list)}
