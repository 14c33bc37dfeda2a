"""Edge attributes, and the calls that make one graph of another."""

import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from tests.convert.conftest import network_with_evidence, toy_multiplex, with_evidence


def table(*rows, columns="source target weight note"):
    return pd.DataFrame(rows, columns=columns.split())


def listed(graph):
    return graph.edge_table().to_numpy(object, na_value=None).tolist()


def labelled_layer(seed, directed):
    """Each edge's attribute spells its ends, so that a slip of the rows shows."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(25, size=(120, 2))
    ends = ends if directed else np.sort(ends)
    edges = pd.DataFrame(
        {"source": ends[:, 0], "target": ends[:, 1], "weight": rng.integers(4, size=120)}
    )
    edges["ends"] = [f"{a} {b}" for a, b in ends]
    return mw.Layer.from_edges(edges, directed=directed, nodes=rng.permutation(25).tolist())


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda layer: layer,
        lambda layer: layer.prune(2),
        lambda layer: layer.prune(4, mutual=True),
        lambda layer: layer.subgraph(range(20, 3, -1)),
        lambda layer: layer.neighborhood(3),
        lambda layer: layer.filter_edges(min_weight=2),
        lambda layer: layer.relabel(str).relabel(int),
        lambda layer: layer.with_attributes(group=dict.fromkeys(range(5), 1)),
        lambda layer: mw.Multiplex({"a": layer.subgraph(range(9)), "b": layer}).aggregate(),
        lambda layer: mw.rwr(layer, [1]).subnetwork(12),
    ],
)
def test_attributes_stay_with_their_edges(edit, directed):
    edges = edit(labelled_layer(0, directed)).edge_table()
    ends = edges[["source", "target"]].to_numpy()
    assert len(edges) > 1
    assert edges["ends"].tolist() == [f"{a} {b}" for a, b in (ends if directed else np.sort(ends))]


def test_a_repeated_edge_has_the_attributes_of_its_strongest_rows_in_any_order():
    edges = table(
        ("A", "B", 1, "weak"), ("B", "A", 2, "MS"), ("A", "B", 2, "Y2H"), ("A", "B", 2, "MS"),
        ("B", "C", 3, None), ("C", "B", 1, "only"), ("C", "D", 0, "no edge"), ("D", "E", 1, None),
    )  # fmt: skip
    expected = [["A", "B", 2, "MS|Y2H"], ["B", "C", 3, "only"], ["D", "E", 1, None]]
    for seed in range(4):
        assert listed(mw.Layer.from_edges(edges.sample(frac=1, random_state=seed))) == expected
    assert mw.Layer.from_edges(edges).filter_edges({"note": "Y2H"}).n_edges == 1


def test_numbers_that_disagree_leave_a_gap_and_a_warning():
    edges = table(("A", "B", 1), ("B", "A", -1), ("B", "C", 1), columns="source target sign")
    with pytest.warns(mw.DataWarning, match="1 edge came with several values of 'sign'"):
        assert listed(mw.Layer.from_edges(edges)) == [["A", "B", 1, None], ["B", "C", 1, 1]]


def test_edge_attributes_count_for_equality_and_cannot_be_changed_afterwards():
    edges = table(("A", "B", 1, "x"), ("B", "C", 1, "y"))
    layer = mw.Layer.from_edges(edges)
    assert layer == mw.Layer.from_edges(edges[::-1], nodes=["C", "B"])
    assert layer != mw.Layer.from_edges(edges.assign(note=["y", "x"]))
    assert layer != mw.Layer.from_edges(edges.drop(columns="note"))
    edges.loc[0, "note"], shown = "changed", layer.edge_table()
    shown.loc[1, "note"] = "changed"
    assert layer.edge_table()["note"].tolist() == ["x", "y"]


def test_attaching_to_edges():
    layer = mw.Layer.from_edges(table(("A", "B", 1, "x"), ("B", "C", 2, "y")))
    years = table(("C", "B", 2020), ("A", "C", 1999), columns="source target year")
    with pytest.warns(mw.DataWarning, match=r"1 of 2 rows name no edge.*\('A', 'C'\)"):
        dated = layer.with_edge_attributes(years)
    assert listed(dated) == [["A", "B", 1, "x", None], ["B", "C", 2, "y", 2020]]
    with pytest.raises(mw.InputError, match="1 of 1 row name"):
        layer.with_edge_attributes(years[1:])


def test_merged_nodes_have_the_edges_of_both_and_none_between_them():
    edges = table(
        ("old", "X", 1, "a"),
        ("new", "X", 2, "b"),
        ("old", "new", 5, "c"),
        ("old", "Y", 1, "d"),
        ("Y", "Y", 1, "e"),
    )
    layer = mw.Layer.from_edges(edges).with_attributes(
        size={"old": 1, "new": 2}, kind={"old": "gene"}
    )
    merged = layer.relabel({"old": "new", "unknown": "Z", "X": np.nan})
    assert listed(merged) == [["X", "new", 2, "b"], ["Y", "Y", 1, "e"], ["Y", "new", 1, "d"]]
    assert merged.attributes.loc["new"].tolist() == [2, "gene"]


def test_relabelling_reaches_layers_attributes_and_links():
    mx, swap = toy_multiplex(mw.NeighborCoupling(2)), {"A": "B", "B": "A"}
    assert mx.relabel(swap) != mx == mx.relabel(swap).relabel(pd.Series(swap))
    assert mx.relabel(str.lower).attributes.loc["c", "age"] == 47.5
    network = network_with_evidence().relabel({("gene", "D"): "Z", "cold": "coryza"})
    links = network.edge_table().query("layer == 'gene-disease'")
    assert set(zip(links["source"], links["target"], links["year"], strict=True)) == {
        ("A", "flu", 1999), ("Z", "flu", 2020), ("A", "coryza", 2001),
    }  # fmt: skip
    with pytest.raises(mw.InputError, match="renames none of the nodes"):
        mx.relabel({"a": "b"})


@pytest.mark.parametrize("graph", [with_evidence(), network_with_evidence()], ids=["mx", "het"])
@pytest.mark.parametrize(
    ("options", "query"),
    [
        ({"where": "sign < 0"}, "sign == -1"),
        ({"where": {"evidence": ["MS", "ChIP"]}}, "evidence in ['MS', 'ChIP']"),
        (
            {"where": lambda edges: edges["source"] == "A", "max_weight": 1},
            "source == 'A' and weight <= 1",
        ),
        ({"min_weight": 1}, "weight >= 1"),
        ({"min_weight": 1, "layers": "binding"}, "weight >= 1 or layer != 'binding'"),
    ],
)
def test_filtering_keeps_the_rows_of_the_edge_table_and_every_node(graph, options, query):
    kept, wanted = graph.filter_edges(**options), graph.edge_table().query(query)
    assert 0 < len(wanted) < len(graph.edge_table())
    found = kept.edge_table().reindex(columns=wanted.columns)
    assert (
        found.astype(object).fillna("").to_numpy().tolist()
        == wanted.astype(object).fillna("").to_numpy().tolist()
    )
    assert kept.nodes.equals(graph.nodes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to filter by"),
        ({"where": "sing < 0"}, "have the columns"),
        ({"where": {"sing": 1}}, "where names 'sing'"),
        ({"where": 0.5}, "pass min_weight"),
        ({"where": [True]}, "True or False for each"),
        ({"min_weight": -1}, "at least 0"),
        ({"min_weight": 1, "layers": "ppi"}, "layers names 'ppi'"),
    ],
)
def test_a_bad_filter_is_refused(options, message):
    with pytest.raises(mw.InputError, match=message):
        with_evidence().filter_edges(**options)


def test_layers_are_added_replaced_and_renamed_with_the_attributes():
    mx, layer = toy_multiplex(mw.NeighborCoupling(2)), mw.Layer.from_edges([("A", "new")])
    more = mx.with_layers({"a b": layer}, rna=layer)
    assert (list(more), more["rna"], more.coupling) == (
        ["rna", "protein", "a b"],
        layer,
        mx.coupling,
    )
    for graph in (more, mw.Multiplex({**mx, "x": layer})):
        assert graph.attributes["subtype"].dropna().to_dict().items() >= {("A", 1), ("D", 2)}
        assert graph.attributes["subtype"].dtype == "Int64"
    swapped = mx.rename_layers({"rna": "protein", "protein": "rna"})
    assert swapped["protein"] == mx["rna"]
    assert swapped.attributes.equals(mx.attributes)
    with pytest.raises(mw.InputError, match="layer names must be unique"):
        mx.rename_layers({"rna": "protein"})
    with pytest.raises(mw.InputError, match="names 'dna'"):
        mx.rename_layers({"dna": "x"})
