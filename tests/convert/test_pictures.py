"""Layout, colours and the static pictures."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_score

import multiplexwalk as mw
from multiplexwalk.convert.tabulation import tabulate
from multiplexwalk.graphs.network import parts_of
from multiplexwalk.view.layout import positions
from multiplexwalk.view.selection import edge_ranks
from multiplexwalk.view.style import category_colors
from tests.convert.conftest import AWKWARD, toy_multiplex, toy_network

PICTURES = [mw.plot.stacked, mw.plot.side_by_side, mw.plot.supra_adjacency]


def communities(n):
    """Four groups, with one edge in fifty between them."""
    random = np.random.default_rng(0)
    source = np.repeat(np.arange(n), 5)
    group = np.where(random.random(5 * n) < 0.02, random.integers(4, size=5 * n), source % 4)
    target = 4 * random.integers(n // 4, size=5 * n) + group
    return mw.Layer.from_edges(zip(source, target, random.random(5 * n) + 0.5, strict=True))


@pytest.mark.parametrize("n", [80, 600, 6000])
def test_the_layout_separates_communities(n):
    points = positions(tabulate(parts_of(communities(n))))
    assert silhouette_score(points[:600], np.arange(n)[:600] % 4) > 0.4
    assert n > 5000 or np.quantile(np.sort(pdist(points))[: n // 4], 0.1) > 28


def test_the_layout_ignores_the_order_of_nodes():
    layer = communities(40)
    backwards = layer.subgraph(layer.nodes[::-1])
    np.testing.assert_allclose(
        positions(tabulate(parts_of(backwards)))[::-1], positions(tabulate(parts_of(layer))), atol=1
    )


def test_edge_ranks_match_a_plain_loop():
    source, target = np.nonzero(np.triu(np.random.default_rng(0).random((12, 12)) < 0.5, 1))
    weight = np.random.default_rng(1).random(len(source))
    expected = [
        min((weight[(source == end) | (target == end)] > own).sum() for end in ends)
        for *ends, own in zip(source, target, weight, strict=True)
    ]
    assert edge_ranks(source, target, weight).tolist() == expected


def test_a_subtype_keeps_its_colour():
    colors = category_colors(range(1, 30))
    assert len(set(colors.values())) == 29
    assert category_colors([3.0, np.nan]) == {3: colors[3]}
    assert category_colors(["10", "2"]) == {"2": colors[2], "10": colors[10]}
    assert category_colors(["b", None, "a"]) == {"a": colors[1], "b": colors[2]}


def drawn(picture, graph, **options):
    """The axes, and the SVG in which text stays text."""
    ax, svg = Figure().subplots(), io.StringIO()
    assert picture(graph, ax=ax, **options) is ax
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return ax, svg.getvalue()


def parts(ax, kind):
    return [part for part in ax.collections if isinstance(part, kind)]


def test_stacked_planes_hold_the_layers_and_upright_coupling(multiplex):
    ax, _ = drawn(mw.plot.stacked, multiplex)
    assert [len(part.get_offsets()) for part in parts(ax, PathCollection)] == [4, 3]
    *layers, coupling = (np.array(part.get_segments()) for part in parts(ax, LineCollection))
    assert [len(edges) for edges in (*layers, coupling)] == [3, 3, 2]
    np.testing.assert_allclose(coupling[:, 0, 0], coupling[:, 1, 0])


def test_panels_share_one_layout(multiplex):
    ax, _ = drawn(mw.plot.side_by_side, multiplex, color="age", size="age")
    rna, protein = (part.get_offsets() for part in parts(ax, PathCollection))
    np.testing.assert_allclose(rna[1] - rna[2], protein[0] - protein[1])  # B and A


def test_the_block_pattern_is_the_supra_adjacency():
    graph = mw.Multiplex(toy_multiplex(), mw.NeighborCoupling(), attributes=pd.DataFrame())
    ax, _ = drawn(mw.plot.supra_adjacency, graph)
    np.testing.assert_array_equal(
        ax.images[0].get_array()[..., 3] > 0, graph.supra_adjacency.toarray() > 0
    )


@pytest.mark.parametrize("picture", PICTURES)
def test_awkward_names_stay_text(picture, awkward):
    _, svg = drawn(picture, awkward)
    assert all(f">{text}</text>" in svg for text in ("$x$", "&lt;/script&gt;"))
    assert picture is mw.plot.supra_adjacency or svg.count(AWKWARD[-1]) == 3


@pytest.mark.parametrize("picture", PICTURES)
def test_any_graph_can_be_drawn(picture):
    assert ">pathway<" in drawn(picture, toy_network())[1]
    assert drawn(picture, mw.Layer.from_edges([], nodes=["only"]))[0].has_data()
    with pytest.raises(mw.InputError, match="found a dict"):
        picture({})


def test_a_cut_picture_says_so():
    assert "Showing 1,000 of 1,200 nodes" in drawn(mw.plot.side_by_side, communities(1200))[1]
