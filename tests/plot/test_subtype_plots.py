import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot, rc_context
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.decomposition import PCA

import multiplexwalk as mw
from multiplexwalk.view.style import category_colors

COLORS = [color.lower() for color in category_colors([1, 2, 3]).values()]


@pytest.fixture(scope="module")
def cohort():
    return mw.datasets.planted_groups(60, (20, 10), 3)


@pytest.fixture(scope="module")
def multiplex(cohort):
    return mw.Multiplex.from_features(cohort.tables)


@pytest.fixture(scope="module")
def fused(multiplex):
    return mw.fuse(multiplex)


@pytest.fixture
def ax():
    return Figure().subplots()


def svg_of(ax):
    buffer = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(buffer, format="svg")
    return buffer.getvalue()


def test_similarity_is_the_matrix_in_order_of_subtype(ax):
    weights = np.array([[9, 1, 5], [1, 9, 2], [5, 2, 9]])
    layer = mw.Layer.from_adjacency(weights, nodes=list("abc"))
    assert mw.plot.similarity(layer, pd.Series({"a": 3, "b": 1, "c": 2, "d": 1}), ax=ax) is ax
    assert ax.images[0].get_array().tolist() == [[0, 2, 1], [2, 0, 5], [1, 5, 0]]
    assert [to_hex(band.get_facecolor()) for band in ax.patches] == COLORS


def test_large_sparse_network_is_pooled_and_sampled_and_says_so():
    n, rng = 20_000, np.random.default_rng(0)
    rows = np.repeat(np.arange(n), 5)
    links = sparse.csr_array(
        (np.ones(5 * n), (rows, rng.integers(n // 2, size=5 * n) * 2 + rows % 2))
    )
    layer, labels = mw.Layer.from_adjacency(links + links.T), pd.Series(np.arange(n) % 2 + 1)
    left, right = Figure().subplots(1, 2)
    cells = mw.plot.similarity(layer, labels, ax=left).images[0].get_array()
    assert cells.shape == (400, 400)
    assert cells[:200, 200:].max() == 0 < cells[:200, :200].mean()
    assert left.get_xlabel() == "20,000 samples,\nin blocks of about 50"
    assert mw.plot.pca(layer, labels, ax=right).get_title("right") == "3,000 of 20,000 samples"


def test_pca_matches_scikit_learn(cohort, fused, ax):
    mw.plot.pca(fused, cohort.labels, ax=ax)
    weights = fused.to_frame().to_numpy() * (1 - np.eye(60))
    model = PCA(2)
    wanted = model.fit_transform(np.sqrt(weights / weights.sum(axis=1, keepdims=True)))
    drawn = np.vstack([line.get_xydata() for line in ax.lines])
    np.testing.assert_allclose(np.sort(abs(drawn), axis=0), np.sort(abs(wanted), axis=0), atol=1e-3)
    assert f"{100 * model.explained_variance_ratio_[0]:.2g}%" in ax.get_xlabel()
    assert [to_hex(line.get_color()) for line in ax.lines] == COLORS


def test_kaplan_meier_draws_the_curves_the_risk_table_and_the_test(reference, ax):
    patients = reference("statistics/samples")
    mw.plot.kaplan_meier(patients["time"], patients["event"], patients["group"], ax=ax)
    curves = [line for line in ax.lines if line.get_drawstyle() == "steps-post"]
    wanted = reference("statistics/kaplan_meier").loc[2]
    drawn = pd.Series(dict(curves[1].get_xydata()))
    np.testing.assert_allclose(drawn[wanted["time"].astype(float)], wanted["survival"])
    assert [to_hex(line.get_color()) for line in curves] == COLORS
    at_start = [
        t.get_text() for t in ax.texts if t.get_ha() == "center" and t.get_position()[0] == 0
    ]
    assert (at_start, ax.get_title("right")) == (["21", "14", "7"], "Log-rank p = 0.14")


def test_clinical_bars_are_shares_and_boxes_are_quartiles():
    labels, (left, right) = [1, 1, 1, 1, 3, 3, 3, 3], Figure().subplots(1, 2)
    mw.plot.clinical(pd.Series(list("aaababbb")), labels, ax=left)
    assert [path.vertices[:, 1].max() for path in left.collections[0].get_paths()] == [75, 25]
    mw.plot.clinical(pd.Series(np.arange(8) / 2), labels, ax=right)
    assert [box.get_path().vertices[:, 1].max() for box in right.patches] == [1.125, 3.125]
    assert [to_hex(box.get_edgecolor()) for box in right.patches] == COLORS[::2]


def test_marker_heatmap_shows_values_by_subtype_and_gaps_for_absent_samples(ax):
    labels = pd.Series([1, 2] * 10)
    tables = {"rna": pd.DataFrame({"on": 3.0 * labels, "noise": np.arange(20) // 2}).iloc[1:]}
    mw.plot.markers(tables, labels, mw.rank_features(tables, labels.iloc[1:]), n_features=1, ax=ax)
    (row,) = ax.images[0].get_array()
    assert row[:10].max() < 0 < row[10:].min()
    assert (row.mask.sum(), ax.texts[0].get_text()) == (1, "on")


def test_marker_heatmap_shows_a_feature_with_many_gaps(ax):
    labels = pd.Series([1, 2] * 10)
    table = pd.DataFrame({"on": (3.0 * labels).where(labels.index > 5)})
    table[list("abcdef")] = np.arange(20)[:, None] // 2 + np.arange(6)
    mw.plot.markers({"x": table}, labels, mw.rank_features({"x": table}, labels)[:1], ax=ax)
    assert ax.texts[0].get_text() == "on"


def test_bars_hold_the_votes_the_support_and_the_enrichment(cohort, multiplex, fused):
    axes = Figure().subplots(3)
    vote, support = mw.vote_clusters(fused), mw.layer_support(multiplex, cohort.labels)
    mw.plot.cluster_number(vote, chosen=3, ax=axes[0])
    assert [bar.get_height() for bar in axes[0].patches] == vote.votes.tolist()
    mw.plot.layer_support(support, ax=axes[1])
    assert [bar.get_height() for bar in axes[1].patches] == support.subtypes.stack().tolist()
    table = mw.enrich(list("ABC"), {"early": list("ABC")}, background=list("ABCDE"))
    assert mw.plot.enrichment(table, ax=axes[2]).patches[0].get_width() == pytest.approx(1)


@pytest.mark.parametrize("name", ["$x^$", "_hidden"])
def test_names_stay_text(cohort, multiplex, fused, name):
    labels = cohort.labels.map({1: name, 2: "b", 3: "c"})
    times = pd.Series(range(60), labels.index)
    for draw in (
        lambda ax: mw.plot.pca(fused, labels, ax=ax),
        lambda ax: mw.plot.similarity(fused, labels, title=name, ax=ax),
        lambda ax: mw.plot.kaplan_meier(times, times > 5, labels, test=False, ax=ax),
        lambda ax: mw.plot.clinical(labels.rename(name), cohort.labels, ax=ax),
        lambda ax: mw.plot.layer_support(mw.layer_support(multiplex, labels), ax=ax),
    ):
        assert name in svg_of(draw(Figure().subplots()))


def test_without_ax_a_new_figure_is_made(cohort, fused):
    ax = mw.plot.pca(fused, cohort.labels)
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


def test_wrong_input_is_named(cohort, multiplex, ax):
    with pytest.raises(mw.InputError, match="expected a Layer"):
        mw.plot.similarity(multiplex, cohort.labels, ax=ax)
    with pytest.raises(mw.InputError, match="ids or free text"):
        mw.plot.clinical(cohort.labels.index.to_series(), cohort.labels, ax=ax)


def test_a_plain_list_of_labels_is_in_the_order_of_the_samples(ax):
    cohort = mw.datasets.planted_groups(45, (20,), 3, separation=9)
    table, labels = cohort.tables["layer1"], cohort.labels.tolist()
    ranking = mw.rank_features(table, labels)
    mw.plot.markers(table, labels, ranking, ax=ax)
    assert not np.ma.is_masked(ax.images[0].get_array())
    assert mw.associate(table, labels).equals(mw.associate(table, cohort.labels))
    assert mw.run_study(cohort.tables, known=labels).known.ari == 1
    with pytest.raises(mw.InputError, match="no sample ids in common"):
        mw.plot.markers(table, pd.Series(labels), ranking, ax=ax)


def test_oncoprint_counts_the_mutated_samples_of_each_subtype(ax):
    labels = pd.Series([1, 2] * 10)
    table = pd.DataFrame({"TP53": labels == 2, "TTN": labels.index < 4}).astype(float)
    mw.plot.oncoprint(table, labels, ax=ax)
    cells = ax.images[0].get_array()
    assert cells[:, :10].sum(axis=1).tolist() == [0, 2]
    assert cells[:, 10:].sum(axis=1).tolist() == [10, 2]


def test_forest_plot_puts_each_ratio_where_the_model_has_it(ax):
    rng, labels = np.random.default_rng(0), pd.Series([1, 2, 3] * 30)
    time, event = pd.Series(rng.exponential(labels)), pd.Series(rng.random(90) < 0.8)
    cox = mw.survival.hazard_ratios(time, event, labels)
    mw.plot.forest(cox, ax=ax)
    (points,) = [line for line in ax.lines if line.get_marker() == "s"]
    np.testing.assert_allclose(points.get_xdata(), cox.table["hazard_ratio"].dropna())
    assert ax.get_xscale() == "log"
