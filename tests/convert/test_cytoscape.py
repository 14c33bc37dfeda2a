"""The rules that Cytoscape's readers set, and what other readers make of our files."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from tests.convert.conftest import AWKWARD, ring, toy_multiplex, toy_network

XML = "{http://graphml.graphdrawing.org/xmlns}"
EXAMPLE = json.loads((Path(__file__).parents[1] / "reference" / "example.cx2").read_text())
HERE = Path(__file__).parent
CONVERT = """
globalThis.self = globalThis;
const { convert } = require("@js4cytoscape/cx-viz-converter");
const cx2 = JSON.parse(require("node:fs").readFileSync(process.argv[1], "utf8"));
console.log(JSON.stringify(convert(cx2, "cytoscapeJS")));
"""


@pytest.fixture
def written(tmp_path):
    def write(graph, suffix, **options):
        graph.write(path := tmp_path / f"cohort.{suffix}", **options)
        return path

    return write


@pytest.fixture
def xml(written):
    return lambda graph, **options: ElementTree.parse(
        written(graph, "graphml", **options)
    ).getroot()


def strict_json(path):
    """The document, which may hold no null, NaN or Infinity."""

    def members(pairs):
        assert all(value is not None for _, value in pairs)
        return dict(pairs)

    return json.loads(
        path.read_text("utf-8"), object_pairs_hook=members, parse_constant=pytest.fail
    )


@pytest.fixture
def cx2(written):
    def aspects(graph, **options):
        document = strict_json(written(graph, "cx2", **options))
        return {key: value for aspect in document for key, value in aspect.items()}

    return aspects


def cells(root, owner, name):
    (key,) = [
        k for k in root.iter(f"{XML}key") if (k.get("for"), k.get("attr.name")) == (owner, name)
    ]
    texts = [data.text for data in root.iter(f"{XML}data") if data.get("key") == key.get("id")]
    return key.get("attr.type"), texts


def within_layers(multiplex):
    edges = multiplex.edge_table()
    return {(frozenset((s, t)), layer): w for s, t, w, layer in edges.to_numpy()}


class TestGraphML:
    def test_each_column_has_one_of_four_types(self, xml, multiplex):
        root = xml(multiplex.with_attributes(mixed={"A": 1, "B": "x"}, big={"A": 2**40}))
        assert {key.get("attr.type") for key in root.iter(f"{XML}key")} == {
            "long",
            "double",
            "boolean",
            "string",
        }
        kind, weights = cells(root, "edge", "weight")
        assert kind == "double"
        assert {"1.0", "0.5"} <= set(weights)
        assert cells(root, "node", "big") == ("long", [str(2**40)] * 2)
        assert cells(root, "node", "mixed")[0] == "string"

    def test_booleans_are_words(self, xml, multiplex):
        assert set(cells(xml(multiplex), "node", "smoker")[1]) == {"true", "false"}

    def test_nan_and_inf_are_left_out_and_no_key_has_a_default(self, xml, multiplex):
        root = xml(multiplex, view="merged")
        assert sorted(cells(root, "node", "age")[1]) == ["47.5", "61.0"]
        assert not list(root.iter(f"{XML}default"))

    def test_key_ids_and_column_names_are_unique_and_not_taken(self, xml, multiplex):
        names = ["suid", "Selected", "NAME", "Age", "weight", "Shared Name", "LAYER"]
        root = xml(multiplex.with_attributes(pd.DataFrame(1, multiplex.nodes, names)))
        keys = list(root.iter(f"{XML}key"))
        assert len({key.get("id") for key in keys}) == len(keys)
        columns = [key.get("attr.name").lower() for key in keys if key.get("for") == "node"]
        assert len(set(columns)) == len(columns) == 4 + 4 + len(names)
        assert not {"suid", "selected"} & set(columns)

    def test_the_graph_is_named_and_has_data_then_nodes_then_edges(self, xml, multiplex):
        (graph,) = xml(multiplex).iter(f"{XML}graph")  # one graph, so no layer is nested
        assert graph.get("id") == "cohort"
        tags = [child.tag.removeprefix(XML) for child in graph]
        assert tags == sorted(tags, key=["data", "node", "edge"].index)
        assert tags[0] == "data"

    def test_ids_are_readable_and_unique_across_layers_and_kinds(self, xml, multiplex):
        def ids(graph):
            return [node.get("id") for node in xml(graph).iter(f"{XML}node")]

        assert ids(multiplex) == [
            "C@rna",
            "B@rna",
            "A@rna",
            "alone@rna",
            "B@protein",
            "A@protein",
            "D@protein",
        ]
        assert {"gene:7", "disease:7"} <= set(ids(toy_network()))

    def test_names_and_interactions_are_explicit(self, xml, multiplex):
        root = xml(multiplex)
        assert cells(root, "node", "name") == cells(root, "node", "shared name")
        assert cells(root, "node", "name")[1] == ["C", "B", "A", "alone", "B", "A", "D"]
        assert cells(root, "edge", "interaction") == cells(root, "edge", "shared interaction")
        assert cells(root, "edge", "interaction")[1] == 3 * ["rna"] + 3 * ["protein"] + 2 * [
            "coupling"
        ]

    @pytest.mark.parametrize(
        ("graph", "directed"),
        [
            (toy_multiplex(), False),
            (toy_multiplex(mw.NeighborCoupling()), True),
            (mw.Multiplex({"a": ring(list("xyz")), "b": ring(list("xyz"), directed=True)}), True),
        ],
    )
    def test_one_directed_block_makes_the_file_directed(self, written, graph, directed):
        other = nx.read_graphml(written(graph, "graphml"))
        assert other.is_directed() == directed
        ids = [f"{node}@{layer}" for layer, node in graph.index]
        found = nx.to_pandas_adjacency(other).reindex(index=ids, columns=ids, fill_value=0)
        np.testing.assert_array_equal(found, graph.supra_adjacency.toarray())

    def test_networkx_reads_the_same(self, written, awkward):
        other = nx.read_graphml(written(awkward, "graphml", view="merged"))
        found = {(frozenset((s, t)), d["layer"]): d["weight"] for s, t, d in other.edges(data=True)}
        assert found == within_layers(awkward)
        assert dict(other.nodes(data="subtype")) == awkward.attributes["subtype"].to_dict()

    def test_igraph_reads_the_same(self, written, awkward):
        other = igraph.Graph.Read_GraphML(str(written(awkward, "graphml", view="merged")))
        assert other.vs["name"] == AWKWARD
        found = {(frozenset(other.vs[e.tuple]["name"]), e["layer"]): e["weight"] for e in other.es}
        assert found == within_layers(awkward)


class TestCX2:
    def test_aspects_come_in_order_and_are_counted(self, cx2, multiplex):
        aspects = cx2(multiplex)
        *before, status = (key for aspect in EXAMPLE for key in aspect)
        assert list(aspects) == [*before, "visualEditorProperties", status]
        counts = {entry["name"]: entry["elementCount"] for entry in aspects["metaData"]}
        assert counts == {name: len(aspects[name]) for name in list(aspects)[3:-1]}
        assert aspects["status"] == EXAMPLE[-1]["status"]

    @pytest.mark.parametrize("graph", [toy_multiplex(), toy_network()])
    def test_every_attribute_is_declared_with_its_type(self, cx2, graph):
        aspects = cx2(graph)
        (declared,) = aspects["attributeDeclarations"]
        types = {"string": str, "long": int, "double": float, "boolean": bool}
        for aspect in ("nodes", "edges", "networkAttributes"):
            for element in aspects[aspect]:
                for name, value in element.get("v", element).items():
                    assert type(value) is types[declared[aspect][name]["d"]]

    def test_ids_are_integers_and_no_attribute_is_called_id(self, cx2, multiplex):
        aspects = cx2(multiplex.with_attributes(id={"A": "patient 1"}))
        assert [node["id"] for node in aspects["nodes"]] == list(range(7))
        assert [edge["id"] for edge in aspects["edges"]] == list(range(7, 15))
        assert all({edge["s"], edge["t"]} <= set(range(7)) for edge in aspects["edges"])
        assert not any("id" in node["v"] for node in aspects["nodes"])

    def test_every_node_has_a_place_of_its_own_in_screen_units(self, cx2, multiplex):
        points = np.array([complex(node["x"], node["y"]) for node in cx2(multiplex)["nodes"]])
        gaps = abs(points[:, None] - points)[np.triu_indices(len(points), 1)]
        assert 50 < gaps.min() < gaps.max() < 1500

    def test_a_bare_graph_has_defaults_both_mappings_and_labels(self, cx2):
        (style,) = cx2(mw.Layer.from_edges([], nodes=["a"]))["visualProperties"]
        assert list(style) == ["default", "nodeMapping", "edgeMapping"]
        expected = EXAMPLE[-2]["visualProperties"][0]["nodeMapping"]["NODE_LABEL"]
        assert style["nodeMapping"]["NODE_LABEL"] == expected

    @pytest.mark.parametrize(
        ("graph", "options", "attribute", "values"),
        [
            (toy_multiplex(), {}, "subtype", [1, 2]),
            (toy_multiplex(), {"color": "stage"}, "stage", ["II", "IV", "NA"]),
            (
                mw.Multiplex(toy_multiplex(), attributes=pd.DataFrame()),
                {},
                "layer",
                ["rna", "protein"],
            ),
            (toy_network(), {}, "kind", ["disease", "gene"]),
        ],
    )
    def test_the_fill_follows_subtype_layer_or_kind(self, cx2, graph, options, attribute, values):
        (style,) = cx2(graph, **options)["visualProperties"]
        fill = style["nodeMapping"]["NODE_BACKGROUND_COLOR"]
        assert (fill["type"], fill["definition"]["attribute"]) == ("DISCRETE", attribute)
        assert [entry["v"] for entry in fill["definition"]["map"]] == values
        assert len({entry["vp"] for entry in fill["definition"]["map"]}) == len(values)

    def test_score_and_weight_have_three_segments(self, cx2, multiplex):
        ranking = mw.rwr(multiplex, ["A"], aggregate="sum")
        aspects = cx2(ranking.subnetwork(2))
        assert len(aspects["nodes"]) == 3
        (style,) = aspects["visualProperties"]
        model = EXAMPLE[-2]["visualProperties"][0]["edgeMapping"]["EDGE_WIDTH"]["definition"]["map"]
        size, width = style["nodeMapping"]["NODE_WIDTH"], style["edgeMapping"]["EDGE_WIDTH"]
        for mapping, attribute in ((size, "score"), (width, "weight")):
            assert (mapping["type"], mapping["definition"]["attribute"]) == (
                "CONTINUOUS",
                attribute,
            )
            assert list(map(set, mapping["definition"]["map"])) == list(map(set, model))
        assert size["definition"]["map"][1]["max"] == ranking.scores.drop("A").max()

    def test_equal_weights_still_span_a_range(self, cx2):
        (style,) = cx2(mw.Layer.from_edges([("a", "b")]))["visualProperties"]
        middle = style["edgeMapping"]["EDGE_WIDTH"]["definition"]["map"][1]
        assert middle["min"] < 1 < middle["max"]

    @pytest.mark.parametrize(("directed", "arrow"), [(False, "none"), (True, "triangle")])
    def test_an_edge_is_written_once_with_an_arrow_only_if_directed(self, cx2, directed, arrow):
        aspects = cx2(ring(list("xyz"), directed))
        assert len(aspects["edges"]) == 3
        assert aspects["visualProperties"][0]["default"]["edge"]["EDGE_TARGET_ARROW_SHAPE"] == arrow

    def test_beside_directed_edges_the_others_get_no_arrow(self, cx2):
        aspects = cx2(toy_network())
        (style,) = aspects["visualProperties"]
        assert style["default"]["edge"]["EDGE_TARGET_ARROW_SHAPE"] == "none"
        arrows = style["edgeMapping"]["EDGE_TARGET_ARROW_SHAPE"]["definition"]
        assert arrows == {
            "attribute": "directed",
            "type": "boolean",
            "map": [{"v": True, "vp": "triangle"}],
        }
        ppi = [edge["v"] for edge in aspects["edges"] if edge["v"]["interaction"] == "ppi"]
        assert [edge["directed"] for edge in ppi] == [False] * 3

    def test_the_limits_of_ndex_do_not_hold_for_a_file(self, cx2):
        assert (
            len(cx2(mw.Layer.from_adjacency(np.ones((142, 142)), directed=True))["edges"]) == 142**2
        )

    def test_cytoscapes_own_converter_keeps_every_element_and_the_style(self, written, multiplex):
        if not (shutil.which("node") and (HERE / "node_modules").is_dir()):
            pytest.skip("the converter is not installed: npm install --prefix tests/convert")
        rna = multiplex["rna"]
        signs = rna.edge_table().assign(sign=[1, -1, 1])
        path = written(multiplex.with_layers(rna=rna.with_edge_attributes(signs)), "cx2")
        converted = json.loads(subprocess.check_output(["node", "-e", CONVERT, path], cwd=HERE))
        nodes, edges = ([e["data"] for e in converted["elements"][g]] for g in ("nodes", "edges"))
        assert len({element["id"] for element in nodes + edges}) == 7 + 8
        names = {node["id"]: node["name"] for node in nodes}
        found = {
            (frozenset(names[str(edge[end])] for end in ("source", "target")), edge["layer"]): edge[
                "weight"
            ]
            for edge in edges
            if "layer" in edge
        }
        assert found == within_layers(multiplex)
        assert [edge["sign"] for edge in edges if "sign" in edge] == [1, -1, 1]
        styles = {rule["selector"]: rule["style"] for rule in converted["style"]}
        assert styles["node[subtype = 1]"] == {"background-color": "#0072B2"}
        assert {"label": "data(name)"} in [rule["style"] for rule in converted["style"]]

    def test_ndex2_reads_the_same(self, written, awkward):
        ndex = pytest.importorskip("ndex2.cx2")
        other = ndex.RawCX2NetworkFactory().get_cx2network(
            str(written(awkward, "cx2", view="merged"))
        )
        names = {number: node["v"]["name"] for number, node in other.get_nodes().items()}
        assert list(names.values()) == AWKWARD
        found = {
            (frozenset((names[edge["s"]], names[edge["t"]])), edge["v"]["layer"]): edge["v"][
                "weight"
            ]
            for edge in other.get_edges().values()
        }
        assert found == within_layers(awkward)


class TestCyjs:
    def test_ids_are_distinct_strings_and_every_node_has_a_position(self, written):
        graph = ring([1, 2, "e0"]).with_attributes(age={1: np.nan, 2: 3.0}, parent={1: "2"})
        nodes, edges = strict_json(written(graph, "cyjs"))["elements"].values()
        assert [node["data"]["id"] for node in nodes] == ["1", "2", "e0"]
        assert len({element["data"]["id"] for element in nodes + edges}) == 6
        assert all({e["data"]["source"], e["data"]["target"]} <= {"1", "2", "e0"} for e in edges)
        assert all(set(node["position"]) == {"x", "y"} for node in nodes)
        assert not any("parent" in node["data"] for node in nodes)

    def test_a_whole_weight_does_not_look_like_an_integer(self, written):
        edges = strict_json(written(ring(list("xyz")), "cyjs"))["elements"]["edges"]
        assert [type(edge["data"]["weight"]) for edge in edges] == [float] * 3


class TestSIF:
    def test_the_layer_is_the_interaction_and_a_lone_name_is_isolated(self, written, multiplex):
        lines = written(multiplex, "sif").read_text().splitlines()
        assert lines[:4] == ["C\trna\tB", "C\trna\tA", "B\trna\tA", "A\tprotein\tB"]
        assert lines[6:] == ["alone"]

    def test_names_with_spaces_stay_whole_and_are_announced(self, written, awkward):
        for graph in (awkward, mw.Layer.from_edges([], nodes=AWKWARD)):
            with pytest.warns(mw.DataWarning, match="Cytoscape Web splits.*Müller 7"):
                path = written(graph, "sif")
            assert set(mw.read_graph(path).nodes) == set(AWKWARD)

    def test_a_name_with_a_tab_is_refused(self, written):
        with pytest.raises(mw.InputError, match=r"SIF cannot hold.*'a\\tb'"):
            written(ring(["a\tb", "c"]), "sif")
