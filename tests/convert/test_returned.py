"""Graphs that come back from Cytoscape Desktop."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import multiplexwalk as mw
from tests.convert.conftest import network_with_evidence, ring, toy_network, with_evidence
from tests.convert.test_round_trip import GRAPHS

CASES = Path(__file__).parents[1] / "cases" / "cytoscape-return"
XML = "{http://graphml.graphdrawing.org/xmlns}"
ElementTree.register_namespace("", XML[1:-1])


def add_column(root, owner, name, kind, cells):
    key = {"id": f"{owner} {name}", "for": owner, "attr.name": name, "attr.type": kind}
    root.insert(0, ElementTree.Element(f"{XML}key", key))
    for number, element in enumerate(root.iter(XML + owner)):
        ElementTree.SubElement(element, f"{XML}data", key=key["id"]).text = str(cells(number))


def through_desktop(graph, path, edit=lambda root, network: None, **options):
    """Do to our GraphML what Desktop did to the files in `CASES`."""
    graph.write(path, **options)
    root = ElementTree.parse(path).getroot()
    network = root.find(f"{XML}graph")
    for owner in ("node", "edge"):
        add_column(root, owner, "SUID", "long", int)
        add_column(root, owner, "selected", "boolean", lambda _: "false")
    add_column(root, "edge", "name", "string", lambda number: f"{number} (-) x")
    network[:] = network.findall(f"{XML}node")[::-1] + network.findall(f"{XML}edge")[::-1]
    network.set("edgedefault", "directed")
    edit(root, network)
    ElementTree.ElementTree(root).write(path)
    return path


def without(name):
    def edit(root, network):
        ids = {n.get("id") for n in network.findall(f"{XML}node") if name in n.itertext()}
        network[:] = [e for e in network if not ids & {*e.attrib.values()}]

    return edit


@pytest.mark.parametrize("case", ["fused", "het", "mixed"])
def test_files_of_the_first_release_that_desktop_saved_again(case):
    sent, back = (mw.read_graph(CASES / f"{case}.{way}.graphml.gz") for way in ("sent", "returned"))
    assert type(back) is type(sent)
    assert back == sent


@pytest.mark.parametrize("view", ["copies", "merged"])
@pytest.mark.parametrize("name", GRAPHS)
def test_every_graph_comes_back_unchanged(name, view, tmp_path):
    graph = GRAPHS[name]()
    back = mw.read_graph(through_desktop(graph, tmp_path / "g.graphml", view=view))
    assert back == graph
    assert back.nodes.tolist() == graph.nodes.tolist()


def test_columns_added_in_desktop_become_attributes(tmp_path):
    def edit(root, network):
        add_column(root, "node", "cluster", "long", int)
        add_column(root, "node", "lab", "string", lambda _: "ours")
        add_column(root, "edge", "checked", "boolean", lambda _: "true")

    back = mw.read_graph(through_desktop(with_evidence(), tmp_path / "g.graphml", edit))
    assert set(back.attributes["lab"]) == {"ours"}
    assert len({number for own in back.values() for number in own.attributes["cluster"]}) == 10
    assert back.edge_table()["checked"].all()


@pytest.mark.parametrize("view", ["copies", "merged"])
@pytest.mark.parametrize("graph", [with_evidence(), network_with_evidence()], ids=["mx", "het"])
def test_after_a_node_is_deleted_layers_kinds_and_directions_remain(graph, view, tmp_path):
    path = through_desktop(graph, tmp_path / "g.graphml", without("alone"), view=view)
    with pytest.warns(mw.DataWarning, match="was changed"):
        back = mw.read_graph(path)
    assert type(back) is type(graph)

    def edges(network):
        table = network.edge_table()
        return {
            (
                layer,
                (a, b) if layer in ("regulation", "gene-disease") else frozenset((a, b)),
                w,
                str(e),
            )
            for layer, a, b, w, e in table[
                ["layer", "source", "target", "weight", "evidence"]
            ].to_numpy(object, na_value=None)
        }

    assert edges(back) == edges(graph)
    genes = back.get("gene", back)
    assert {name for name, layer in genes.items() if layer.directed} == {"regulation"}


def test_an_edge_drawn_in_desktop_has_the_direction_of_its_layer(tmp_path):
    def edit(root, network):
        drawn = ElementTree.SubElement(network, f"{XML}edge", source="d", target="b")
        (key,) = [key for key in root if key.get("attr.name") == "interaction"]
        ElementTree.SubElement(drawn, f"{XML}data", key=key.get("id")).text = "edge"

    for directed in (False, True):
        path = through_desktop(ring(list("abcd"), directed), tmp_path / "g.graphml", edit)
        with pytest.warns(mw.DataWarning, match="was changed|had no weight"):
            back = mw.read_graph(path)
        assert (back.directed, back.n_edges) == (directed, 5)


def test_a_network_that_was_made_in_desktop_is_not_taken_for_directed(tmp_path):
    def edit(root, network):
        ours = ("multiplexwalk", "__multiplexwalk", "directed")
        keys = {key.get("id") for key in root if key.get("attr.name") in ours}
        for parent in list(root.iter()):
            parent[:] = [e for e in parent if not keys & {e.get("id"), e.get("key")}]

    path = through_desktop(ring(list("abc")), tmp_path / "g.graphml", edit)
    with pytest.warns(mw.DataWarning, match="pass directed=True"):
        assert mw.read_graph(path) == ring(list("abc"))
    assert mw.read_graph(path, directed=True).directed


@pytest.mark.parametrize("graph", [toy_network(), with_evidence()], ids=["het", "mx"])
def test_cyjs_in_reverse_and_with_whole_numbers_as_doubles(graph, tmp_path):
    graph.write(path := tmp_path / "g.cyjs")
    document = json.loads(path.read_text(), parse_int=float)
    del document["directed"]
    for elements in document["elements"].values():
        elements.reverse()
        for number, element in enumerate(elements):
            element["data"] |= {"SUID": number, "selected": False, "shared_name": "x"}
    path.write_text(json.dumps(document))
    assert mw.read_graph(path) == graph
