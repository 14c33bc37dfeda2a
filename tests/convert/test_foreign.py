"""Files from other programs, and files that must be refused."""

import gzip
import json
from pathlib import Path

import igraph
import networkx as nx
import pytest

import multiplexwalk as mw


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return mw.read_graph(tmp_path / name, **options)

    return read


def graphml(body, keys="", direction="undirected"):
    nodes = "".join(f'<node id="{name}"/>' for name in "abc")
    return f'<graphml>{keys}<graph edgedefault="{direction}">{nodes}{body}</graph></graphml>'


def edge(source, target, **data):
    cells = "".join(f'<data key="{key}">{value}</data>' for key, value in data.items())
    return f'<edge source="{source}" target="{target}">{cells}</edge>'


def test_networkx_graphml_with_weights_under_two_keys(tmp_path):
    other = nx.Graph([("001", "NA", {"weight": 1}), ("NA", "c", {"weight": 0.5})])
    other.add_node("alone", age=3, ill=True)
    nx.write_graphml_xml(other, tmp_path / "g.graphml")
    expected = mw.Layer.from_edges([("001", "NA", 1), ("NA", "c", 0.5)], nodes=["alone"])
    expected = expected.with_attributes(age={"alone": 3}, ill={"alone": True})
    assert mw.read_graph(tmp_path / "g.graphml") == expected


def test_igraph_graphml_goes_by_names_not_ids(tmp_path):
    other = igraph.Graph.TupleList([("x", "y", 2.0), ("y", "z", 3.0)], directed=True, weights=True)
    other.write_graphml(str(tmp_path / "g.graphml"))
    expected = mw.Layer.from_edges([("x", "y", 2), ("y", "z", 3)], directed=True)
    assert mw.read_graph(tmp_path / "g.graphml") == expected


def test_undeclared_keys_and_interactions_as_layers(read):
    body = edge("a", "b", interaction="pp", r="0.25") + edge("b", "a", interaction="pd", r="4")
    text = graphml(body, direction="directed")
    found = read("g.graphml", text, weight="r")
    assert found["pp"] == mw.Layer.from_edges([("a", "b", 0.25)], directed=True, nodes=["c"])
    assert found["pd"] == mw.Layer.from_edges([("b", "a", 4)], directed=True, nodes=["c"])
    flat = read("g.graphml", text, layer=False, directed=False)
    assert flat.nodes.tolist() == ["a", "b", "c"]
    assert flat.edge_table().to_numpy().tolist() == [["a", "b", 1, "0.25|4", "pd|pp"]]


def test_key_defaults_and_single_directed_edges(read):
    keys = '<key id="w" for="edge" attr.name="Weight" attr.type="float"><default>2</default></key>'
    body = edge("a", "b", w=" 3 ") + '<edge source="b" target="c" directed="true"/>'
    expected = mw.Layer.from_edges([("a", "b", 3), ("b", "a", 3), ("b", "c", 2)], directed=True)
    assert read("g.graphml", graphml(body, keys)) == expected


def test_nested_nodes_and_drawing_data_of_yed(read):
    keys = '<key id="g" for="node" yfiles.type="nodegraphics"/>'
    group = (
        '<node id="d"><data key="g"><y:Label>x</y:Label></data><graph><node id="e"/></graph></node>'
    )
    found = read("g.graphml", graphml(group + edge("a", "e"), keys))
    assert found == mw.Layer.from_edges([("a", "e")], nodes=list("bcd"))


def test_missing_weights_are_announced(read):
    with pytest.warns(mw.DataWarning, match="1 edge had no weight"):
        found = read("g.graphml", graphml(edge("a", "b", weight=3) + edge("b", "c")))
    assert found == mw.Layer.from_edges([("a", "b", 3), ("b", "c", 1)])


def test_negative_weights_are_named_and_can_be_ignored(read):
    text = graphml(edge("a", "b", weight=-0.5))
    with pytest.raises(mw.InputError, match=r"weight=False.*from 'a' to 'b'"):
        read("g.graphml", text)
    assert read("g.graphml", text, weight=False).neighbors("a").to_dict() == {"b": 1}


def test_too_many_interactions_are_one_layer(read):
    text = "".join(f"a t{number} n{number}\n" for number in range(51))
    with pytest.warns(mw.DataWarning, match="51 kinds of interaction"):
        assert read("g.sif", text).n_edges == 51
    assert len(read("g.sif", text, layer="interaction")) == 51


def cx2(*aspects):
    return json.dumps([{"CXVersion": "2.0", "hasFragments": True}, *aspects])


def test_cx2_with_aliases_defaults_and_fragments(read):
    declared = {
        "nodes": {"name": {"a": "n", "d": "string"}, "size": {"d": "integer", "v": 5}},
        "edges": {"weight": {"a": "w", "d": "double"}},
    }
    text = cx2(
        {"attributeDeclarations": [declared]},
        {"nodes": [{"id": 103, "v": {"n": "TP53", "size": 19}}]},
        {"edges": [{"id": 1, "s": 7, "t": 103, "v": {"w": 0.5}}]},
        {"nodes": [{"id": 7, "v": {"n": "MDM2"}}]},
    )
    expected = mw.Layer.from_edges([("TP53", "MDM2", 0.5)])
    assert read("g.cx2", text) == expected.with_attributes(size={"TP53": 19, "MDM2": 5})


def test_repeated_names_fall_back_to_ids(read):
    text = cx2({"nodes": [{"id": number, "v": {"name": "twin"}} for number in (4, 5)]})
    with pytest.warns(mw.DataWarning, match="go by their ids"):
        assert read("g.cx2", text).attributes["name"].to_dict() == {"4": "twin", "5": "twin"}


def test_layer_copies_from_elsewhere_become_a_multiplex():
    found = mw.read_graph(Path(__file__).parents[1] / "reference" / "example.cx2")
    assert found.presence.to_dict("index") == {"P01": {"rna": True, "methylation": True}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sif_with_several_targets_and_windows_line_ends(read, encoding):
    found = read(
        "g.sif", "# from our\tlab\r\na pp b c\r\n\r\nb  pd  c\r\nalone\r\n".encode(encoding)
    )
    assert found["pp"] == mw.Layer.from_edges([("a", "b"), ("a", "c")], nodes=["alone"])
    assert found["pd"] == mw.Layer.from_edges([("b", "c")], nodes=["alone"])


@pytest.mark.parametrize("suffix", ["graphml", "cx2", "cyjs", "graphml.gz"])
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 0.995])
def test_a_truncated_file_is_refused(read, multiplex, tmp_path, suffix, share):
    multiplex.write(path := tmp_path / f"whole.{suffix}")
    content = path.read_bytes()
    with pytest.raises(mw.InputError, match=rf"cut\.{suffix}: .*(cut short|is whole)"):
        read(f"cut.{suffix}", content[: int(share * len(content))])


LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
INT_KEY = '<key id="n" for="edge" attr.name="n" attr.type="int"/>'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.graphml", f'<!DOCTYPE g [<!ENTITY e0 "ha">{LAUGHS}]>{graphml("&e9;")}', "entity 'e0'"),
        ("g.graphml", f'<!DOCTYPE g [<!ENTITY x SYSTEM "g.txt">]>{graphml("&x;")}', "entity 'x'"),
        ("g.graphml", "<html><body>Not found</body></html>", "starts with <html>"),
        ("g.graphml", "sample\tage\n", "not .graphml at all"),
        ("g.graphml", gzip.compress(b"\x89PNG\r\n", mtime=0), "not .graphml at all"),
        ("g.graphml", "<graphml/>", "holds no graph"),
        ("g.graphml", "<graphml><graph/></graphml>", "no nodes"),
        ("g.graphml", "<graphml><graph/><graph/></graphml>", "several graphs"),
        ("g.graphml", graphml("<hyperedge/>"), "hyperedges"),
        ("g.graphml", graphml(edge("a", "z")), "not declared: 'z'"),
        ("g.graphml", graphml('<node id="a"/>'), "repeated: 'a'"),
        ("g.graphml", graphml("<edge/>"), "'source' is missing"),
        ("g.graphml", graphml(edge("a", "b", n="x"), INT_KEY), "'n' is declared as int"),
        ("g.cx2", '{"nodes": []}', "not CX2"),
        ("g.cx2", '[{"numberVerification": []}]', "not CX2"),
        ("g.cx2", cx2({"nodes": [3]}), "not valid .cx2"),
        ("g.cx2", cx2({"status": [{"success": False, "error": "timeout"}]}), "timeout"),
        ("g.cx2", "[" * 100_000, "not valid .cx2"),
        ("g.cyjs", "[]", "not a .cyjs network"),
        ("g.sif", "a\tb\n", "line 1 is not SIF"),
        ("g.sif", "<html>", "web page"),
        ("g.sif", "\n", "no nodes"),
        ("g.gexf", "<gexf/>", "save it as GraphML"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_foreign_or_harmful_file_is_refused(read, name, content, message):
    with pytest.raises(mw.InputError, match=message) as refusal:
        read(name, content)
    assert name in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(mw.InputError, match=r"nowhere\.cx2.*no such file"):
        mw.read_graph(tmp_path / "nowhere.cx2")
