"""Our own files give back the graph that was written."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import multiplexwalk as mw
from tests.convert.conftest import (
    network_with_evidence,
    ring,
    toy_multiplex,
    toy_network,
    with_evidence,
)

WHOLE = ["graphml", "cx2", "cyjs"]
GRAPHS = {
    "layer": lambda: toy_multiplex()["rna"],
    "directed layer": lambda: ring([30, 10, 20], directed=True),
    "mixed names": lambda: mw.Layer.from_adjacency(np.eye(4, k=1), nodes=[1, "1", 2.5, ("a", 1)]),
    "no edges": lambda: mw.Layer.from_edges([], nodes=["only"]),
    "multiplex": toy_multiplex,
    "neighbour coupling": lambda: toy_multiplex(mw.NeighborCoupling(2, 0.75)),
    "clashing labels": lambda: mw.Multiplex(
        {"coupling": ring(["a@b", "a", "c"]), "b": ring(["a", "c", "x"]), 3: ring(["e0", "a"])}
    ),
    "an empty layer": lambda: toy_multiplex().subgraph(["C", "alone"]),
    "heterogeneous": toy_network,
    "edge attributes": with_evidence,
    "edge attributes of a layer": lambda: with_evidence()["binding"],
    "link attributes": network_with_evidence,
}


def again(graph, path, **options):
    graph.write(path, **options)
    return mw.read_graph(path)


@pytest.mark.parametrize("suffix", WHOLE)
@pytest.mark.parametrize("view", ["copies", "merged"])
@pytest.mark.parametrize("name", GRAPHS)
def test_every_graph_comes_back_equal(name, view, suffix, tmp_path):
    graph = GRAPHS[name]()
    back = again(graph, tmp_path / f"g.{suffix}", view=view)
    assert type(back) is type(graph)
    assert back == graph
    assert back.nodes.tolist() == graph.nodes.tolist()


@pytest.mark.parametrize("name", GRAPHS)
def test_every_graph_comes_back_from_mwz_with_its_types(name, tmp_path):
    graph = GRAPHS[name]()
    back = again(graph, tmp_path / "g.mwz")
    assert back == graph
    pd.testing.assert_frame_equal(back.edge_table(), graph.edge_table())
    pd.testing.assert_frame_equal(back.node_table(), graph.node_table())


@pytest.mark.parametrize("name", [name for name in GRAPHS if "attributes" in name])
def test_edge_attributes_keep_their_types_in_files_and_libraries(name, tmp_path):
    graph = GRAPHS[name]()
    returned = [again(graph, tmp_path / f"g.{suffix}") for suffix in WHOLE]
    returned += [graph.from_networkx(graph.to_networkx()), graph.from_igraph(graph.to_igraph())]
    for back in returned:
        pd.testing.assert_frame_equal(back.edge_table(), graph.edge_table())


@pytest.mark.parametrize("suffix", [*WHOLE, "graphml.gz", "cx2.gz", "mwz", "mwz.gz"])
def test_awkward_text_comes_back(awkward, suffix, tmp_path):
    assert again(awkward, tmp_path / f"g.{suffix}") == awkward


def test_order_info_and_record_come_back(cohort, tmp_path):
    first, second = cohort.tables.values()
    tables = {"z": first.assign(flat=1.0), "a": second.iloc[:4:-1]}
    original = mw.Multiplex.from_features(tables)
    back = again(original, tmp_path / "g.graphml")
    assert list(back) == ["z", "a"]
    assert "flat" in back.record["name"].tolist()
    pd.testing.assert_frame_equal(back.record, original.record)
    for name, layer in original.items():
        pd.testing.assert_index_equal(back[name].nodes, layer.nodes)
        assert dict(back[name].info) == dict(layer.info)
    assert (back.supra_adjacency != original.supra_adjacency).nnz == 0


@pytest.mark.parametrize("suffix", WHOLE)
def test_attributes_keep_their_types_and_names(suffix, tmp_path):
    table = pd.DataFrame(
        {
            "name": ["x", "", None],
            "Name": np.array([1, 2, 3], "int8"),
            "selected": pd.array([True, None, False], "boolean"),
            "id": pd.array([2**62 + 1, None, -1], "Int64"),
            "huge": np.array([2**64 - 1, 0, 1], "uint64"),
            "single": np.array([0.1, np.nan, -np.inf], "float32"),
            "stage": pd.Categorical(["II", None, "I"], ["III", "II", "I"], ordered=True),
            "band": pd.cut([1, 5, 9], [0, 3, 10]),
            "seen": pd.to_datetime(["2020-02-03", None, "2021-01-01"]),
            "mixed": [1, "1", 2.5],
            "lines": ["a\tb", " a\r\nb ", "\U0001f9ec"],
            "blank": np.nan,
            7: [1.0, 2.0, 3.0],
        },
        index=[30, 10, 20],
    )
    layer = ring([30, 10, 20]).with_attributes(table)
    back = again(layer, tmp_path / f"g.{suffix}")
    pd.testing.assert_frame_equal(back.attributes, layer.attributes, check_exact=True)
    assert back.nodes.dtype == np.int64


@pytest.mark.parametrize("view", ["copies", "merged"])
def test_layers_keep_attributes_that_disagree(view, tmp_path):
    nodes = ["a", "b", "c"]
    layers = {
        "one": ring(nodes).with_attributes(depth={"a": 1, "b": 2, "c": 3}, layer={"a": "basal"}),
        "two": ring(nodes[1:]).with_attributes(depth={"b": "deep", "c": "shallow"}),
    }
    graph = mw.Multiplex(layers).with_attributes(depth={"a": 0.5})
    assert again(graph, tmp_path / "g.graphml", view=view) == graph


NAMES = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), max_size=4) | st.integers(
    -3, 3
)
WEIGHTS = st.floats(0, 1e300, exclude_min=True)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    names=st.lists(NAMES, min_size=2, max_size=5, unique=True),
    layers=st.lists(
        st.tuples(st.booleans(), st.lists(WEIGHTS, min_size=1, max_size=6)), min_size=1, max_size=3
    ),
    suffix=st.sampled_from(WHOLE),
    view=st.sampled_from(["copies", "merged"]),
)
def test_any_multiplex_comes_back(tmp_path_factory, names, layers, suffix, view):
    built = {}
    for number, (directed, weights) in enumerate(layers):
        nodes = names[number % 2 :]
        matrix = np.resize([*weights, 0.0], (len(nodes), len(nodes)))
        matrix = matrix if directed else np.maximum(matrix, matrix.T)
        built[f"L{number}"] = mw.Layer.from_adjacency(matrix, nodes=nodes, directed=directed)
    graph = mw.Multiplex(built)
    assert again(graph, tmp_path_factory.mktemp("any") / f"g.{suffix}", view=view) == graph


def test_a_file_of_format_version_1_stays_readable():
    stored = mw.read_graph(Path(__file__).parents[1] / "released/coupled.graphml")
    assert stored == toy_multiplex(mw.NeighborCoupling(2, 0.75))


def rewritten(graph, path, change):
    """The graph as read after networkx has opened its file, changed it and saved it."""
    graph.write(path)
    other = nx.read_graphml(path)
    change(other)
    nx.write_graphml(other, path)
    return mw.read_graph(path)


@pytest.mark.parametrize("addition", ["<!-- a remark -->", "\n", "\r"])
@pytest.mark.parametrize("tag", ["</node>", "</edge>"])
def test_a_file_touched_in_an_editor_reads_the_same(awkward, tmp_path, tag, addition):
    awkward.write(path := tmp_path / "g.graphml")
    path.write_bytes(path.read_bytes().replace(tag.encode(), (tag + addition).encode(), 1))
    assert mw.read_graph(path) == awkward


def test_a_newer_format_version_is_refused(multiplex, tmp_path):
    def upgrade(other):
        other.graph["multiplexwalk"] = json.dumps({"version": 2})

    with pytest.raises(mw.InputError, match=r"g\.graphml.*format version 2.*Upgrade"):
        rewritten(multiplex, tmp_path / "g.graphml", upgrade)


def test_values_edited_elsewhere_are_read_as_edited(multiplex, tmp_path):
    def edit(other):
        other.edges["A@rna", "B@rna"]["weight"] = 9.0
        for copy in ("A@rna", "A@protein"):
            other.nodes[copy].update(stage="III", note="new")

    back = rewritten(multiplex, tmp_path / "g.graphml", edit)
    assert back["rna"].neighbors("A")["B"] == 9
    assert back.attributes.loc["A", ["stage", "note"]].tolist() == ["III", "new"]


def test_a_file_that_lost_nodes_elsewhere_is_read_as_it_stands(multiplex, tmp_path):
    with pytest.warns(mw.DataWarning, match="was changed"):
        back = rewritten(multiplex, tmp_path / "g.graphml", lambda g: g.remove_node("C@rna"))
    assert list(back) == ["rna", "protein"]
    assert back["rna"] == multiplex["rna"].subgraph(["B", "A", "alone"])
    assert back["protein"] == multiplex["protein"]


def test_a_fused_network_keeps_its_strongest_edges_and_says_so(fused, tmp_path):
    path = tmp_path / "g.graphml"
    with pytest.warns(mw.DataWarning, match="10 strongest edges.*n_neighbors=None"):
        fused.write(path)
    other = nx.read_graphml(path)
    assert "10 strongest" in other.graph["description"]
    expected = {
        frozenset((node, neighbor))
        for node, row in fused.to_frame().iterrows()
        for neighbor in row.drop(node).nlargest(10).index
    }
    assert set(map(frozenset, other.edges)) == expected


def test_a_fused_network_goes_out_whole_or_as_asked(fused, tmp_path):
    path = tmp_path / "g.graphml"
    back = again(fused, path, n_neighbors=None)
    assert back == fused
    assert dict(back.info) == dict(fused.info)
    assert again(fused, path, n_neighbors=3) == fused.prune(3)
    assert again(fused.prune(25), path) == fused.prune(25)


def test_the_same_graph_gives_the_same_bytes(multiplex, tmp_path):
    for suffix in [*WHOLE, "html", "sif", "tsv", "cx2.gz"]:
        path = tmp_path / f"g.{suffix}"
        multiplex.write(path)
        first = path.read_bytes()
        toy_multiplex().write(path)
        assert path.read_bytes() == first


@pytest.mark.parametrize("suffix", WHOLE)
@pytest.mark.filterwarnings("ignore:.*Cytoscape Web")
def test_a_graph_of_several_blocks_comes_back(suffix, tmp_path):
    weights = np.random.default_rng(0).random((190, 190))
    graph = mw.Layer.from_adjacency(weights)
    assert again(graph, tmp_path / f"g.{suffix}") == graph


class MyLayer(mw.Layer):
    pass


class MyMultiplex(mw.Multiplex):
    pass


class MyNetwork(mw.Heterogeneous):
    pass


def unusual_graphs():
    pair = [("a", "b")]
    layer, nobody = MyLayer.from_edges(pair), mw.Layer.from_edges(pair).subgraph([])
    huge = mw.Layer.from_edges([("a", "b", 1.7e308), ("b", "c", 1.7e308), ("a", "c", 1e308)])
    return {
        "subclass of Layer": layer,
        "subclass of Multiplex": MyMultiplex({"x": layer, "y": layer}),
        "subclass of Heterogeneous": MyNetwork({"x": layer, "y": layer}, {("x", "y"): pair}),
        "no edges": mw.Layer.from_edges([], nodes=["a", "b"]),
        "no nodes": nobody,
        "one layer without nodes": mw.Multiplex({"x": layer, "y": nobody}),
        "all layers without nodes": mw.Multiplex({"x": nobody, "y": nobody}),
        "one huge weight": mw.Layer.from_edges([("a", "b", 1.7e308)]),
        "huge weights": mw.Multiplex({"x": huge, "y": layer}),
        "tiny weights": mw.Layer.from_edges([("a", "b", 5e-324), ("b", "c", 1e-320)]),
        "huge and tiny": mw.Layer.from_edges([("a", "b", 1e-320), ("b", "c", 1.7e308)]),
    }


@pytest.mark.parametrize("name", unusual_graphs())
def test_unusual_graphs_are_written_in_every_format_and_come_back(name, tmp_path):
    graph = unusual_graphs()[name]
    for suffix in ("graphml", "cx2", "cyjs", "mwz"):
        assert again(graph, tmp_path / f"g.{suffix}") == graph
    for suffix in ("html", "sif", "tsv", "nodes.tsv"):
        graph.write(tmp_path / f"g.{suffix}")
    assert type(graph).from_networkx(graph.to_networkx()) == graph
    assert type(type(graph).from_igraph(graph.to_igraph())) is type(graph)
