import numpy as np
import pytest
from numpy.testing import assert_allclose

import multiplexwalk as mw
from multiplexwalk.numerics.walks import stages

edges = mw.Layer.from_edges


def test_top_is_sorted_and_has_no_seeds(genes):
    ranking = mw.rwr(genes, ["G001", "G009"])
    top, expected = ranking.top(7), ranking.scores.drop(["G001", "G009"]).nlargest(7)
    assert top["score"].to_dict() == expected.to_dict()
    assert list(top["rank"]) == list(range(1, 8))
    assert_allclose(top.filter(like="share_").sum(axis=1), 1)
    assert len(ranking.top(None)) == len(ranking.top(10**6)) == len(genes.nodes) - 2
    assert "from 2 seeds" in repr(ranking)
    assert top.index[0] in ranking._repr_html_()


@pytest.mark.parametrize("order", ["sdcbaz", "abcdsz", "czadsb"])
def test_ties_go_by_name_whatever_the_order_of_rows(order, monkeypatch):
    monkeypatch.setattr(stages, "_MIN_STAGE_ENTRIES", 1)
    clique = edges([(a, b) for a in "abcds" for b in "abcds" if a < b], nodes=order)
    ranking = mw.rwr(clique, "s")
    assert list(ranking.top(None)["rank"].items()) == [*((node, 1) for node in "abcd"), ("z", 5)]
    assert ranking.top(4)["score"].nunique() == 1
    assert list(ranking.top(2).index) == ["a", "b"]


def test_a_network_of_seeds_alone_has_no_candidates():
    ranking = mw.rwr(edges([("a", "b")]), ["a", "b"])
    assert ranking.top().empty
    assert ranking.seed_shares().empty
    assert set(ranking.subnetwork(connect=True).nodes) == {"a", "b"}


def test_top_of_one_kind(study):
    ranking = mw.rwr(study.network, {"disease": "D01"})
    top = ranking.top(4, kind="gene")
    assert list(top["score"]) == list(ranking.scores["gene"].nlargest(4))
    assert list(ranking.top(2, kind="disease").columns) == ["rank", "score"]


def test_seed_shares_split_the_visits():
    # A trip from x ends early, at the dead end t, so x restarts more often than its weight says.
    layer = edges([("x", "t"), ("y", "m"), ("m", "t"), ("m", "y")], directed=True)
    shares = mw.rwr(layer, {"x": 1, "y": 3}, restart=0.5).seed_shares(["t", "m"])
    from_x, from_y = 1 * 0.5, 3 * 0.125 / (1 - 0.125)
    assert_allclose(shares.loc["t", ["x", "y"]], np.array([from_x, from_y]) / (from_x + from_y))
    assert shares.loc["m"].to_dict() == {"x": 0, "y": 1}


def test_paths_take_the_likeliest_route_and_name_its_layers():
    ppi = edges([("s", "a", 1), ("s", "b", 0.1), ("b", "t", 0.1), ("far", "away", 1)])
    paths = mw.rwr(mw.Multiplex({"ppi": ppi}), ["s", "b", "far"]).paths("t")
    assert list(paths["path"]) == [("b", "t"), ("s", "b", "t")]
    assert_allclose(paths["probability"], [0.3 * 0.5 / 3, 0.3 / 11 * 0.3 * 0.5 / 3])
    two = mw.Multiplex({"ppi": edges([("s", "a")]), "pathway": edges([("a", "t")])})
    (found,) = mw.rwr(two, "s").paths("t").itertuples()
    assert (found.path, found.layers) == (("s", "a", "t"), ("ppi", "pathway"))
    assert mw.rwr(two, "s", restart=1).paths("t").empty


def test_paths_follow_direction_and_cross_kinds():
    kinds = {"gene": edges([("A", "B"), ("C", "A")], directed=True), "disease": edges([(1, 2)])}
    network = mw.Heterogeneous(kinds, {("gene", "disease"): [("A", 1)]})
    ranking = mw.rwr(network, {"disease": 1})
    (found,) = ranking.paths(("gene", "B")).itertuples()
    assert found.path == (("disease", 1), ("gene", "A"), ("gene", "B"))
    assert found.layers == ("disease-gene", "gene")
    assert ranking.paths("C").empty
    with pytest.raises(mw.InputError, match="no node is called 'b'"):
        ranking.paths("b")


def test_subnetwork_holds_the_seeds_and_the_top(genes, tmp_path):
    ranking = mw.rwr(genes, ["G001", "G009"])
    part = ranking.subnetwork(5)
    assert set(part.nodes) == {"G001", "G009", *ranking.top(5).index}
    assert part["ppi"] == genes["ppi"].subgraph(part.nodes)
    assert set(part.nodes[part.attributes["seed"]]) == {"G001", "G009"}
    assert part.attributes["rank"].dropna().to_dict() == ranking.top(5)["rank"].to_dict()
    part.write(tmp_path / "top.graphml")
    assert mw.read_graph(tmp_path / "top.graphml") == part


def test_subnetwork_can_add_the_nodes_in_between(tmp_path):
    kinds = {"gene": edges([("A", "B")], nodes="ABZ"), "disease": edges([("x", "y")])}
    ranking = mw.rwr(mw.Heterogeneous(kinds, {("gene", "disease"): [("B", "x")]}), "A")
    assert list(ranking.subnetwork(1, kind="disease").nodes) == [("gene", "A"), ("disease", "x")]
    joined = ranking.subnetwork(1, kind="disease", connect=True)
    assert joined.edge_table()[["source", "target"]].to_numpy().tolist() == [["A", "B"], ["B", "x"]]
    assert ("gene", "Z") not in ranking.subnetwork(99).nodes
    joined.write(tmp_path / "top.cx2")
    assert mw.read_graph(tmp_path / "top.cx2") == joined


def test_a_ranking_cannot_be_changed_through_its_tables(genes):
    ranking = mw.rwr(genes, "G001")
    scores, before = ranking.scores, ranking.top()
    scores[:] = 0
    assert ranking.top().equals(before)


def test_the_columns_account_for_the_score(genes):
    ranking = mw.rwr(genes, ["G001", "G009", "G017"])
    top = ranking.top(None)
    product = top[["visits", "breadth", "boost"]].prod(axis=1)
    assert_allclose(top["score"] / top["score"].sum(), product / product.sum(), rtol=1e-6)
    assert_allclose(top["visits"], ranking.layer_scores.sum(axis=1)[top.index])
    assert_allclose(ranking.seed_shares(top.index).sum(axis=1), 1)


def test_shares_follow_the_shared_neighbours_that_make_the_score():
    # t has most of its visits from u, along a path in "b", and shares neighbours with s in "a".
    a = edges(
        [(end, f"m{i}") for end in "st" for i in range(3)] + [("s", f"x{i}") for i in range(60)]
    )
    b = edges([("u", "v"), ("v", "w"), ("w", "t")])
    seeds, network = {"s": 1, "u": 9}, mw.Multiplex({"a": a, "b": b})
    assert mw.rwr(network, seeds, aggregate="sum").seed_shares("t").loc["t"].idxmax() == "u"
    ranking = mw.rwr(network, seeds, layer_weights={"a": 1, "b": 1})
    why = ranking.explain("t").loc["t"]
    assert (why["seed"], why["layer"], why["shared"]) == ("s", "a", ("m0", "m1", "m2"))
    assert why["seed_share"] == ranking.seed_shares("t").loc["t", "s"]
    assert why["path"] == ranking.paths("t")["path"][0]


def test_explain_takes_the_likeliest_path(study):
    ranking = mw.rwr(study.network, {"gene": ["G001", "G002"], "disease": "D03"})
    for node, why in ranking.explain().iterrows():
        paths = ranking.paths(node)
        likeliest = paths[paths["probability"] > 0.999 * paths["probability"][0]]
        assert (why["path"][-1], len(why["path"])) == (node, len(paths["path"][0]))
        assert why["path"][0] in set(likeliest["seed"])


def test_nothing_ranks_first_from_a_seed_without_edges():
    layer = edges([("a", "b"), ("b", "c")], nodes=[*"abc", "lone"])
    with pytest.warns(mw.DataWarning, match="no edge leads from 1 seed.*'lone'"):
        ranking = mw.rwr(layer, "lone")
    assert ranking.top().empty
    assert list(ranking.top(None)["rank"]) == [3, 3, 3]
    assert ranking.explain("a").loc["a", "path"] == ()
