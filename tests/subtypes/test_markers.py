import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import multiplexwalk as mw
from multiplexwalk.numerics.partitions import adjusted_rand_index
from multiplexwalk.numerics.spectra import line_spectrum
from multiplexwalk.numerics.spectra.line_clusters import cluster_lines
from multiplexwalk.subtypes import feature_blocks
from tests.subtypes import plain


def graded(n, width, k=3, seed=0):
    """Features whose link to the labels rises from none to strong."""
    rng = np.random.default_rng(seed)
    labels = pd.Series(np.arange(n) % k + 1, [f"s{i}" for i in range(n)])
    shifts = np.outer(labels, np.linspace(0, 4, width))
    return pd.DataFrame(rng.normal(size=(n, width)) + shifts, labels.index).add_prefix("f"), labels


@pytest.mark.parametrize(("n", "k"), [(12, 2), (45, 3), (130, 2), (203, 4)])
def test_scores_and_top_features_are_those_of_the_plain_definition(n, k):
    table, labels = graded(n, 24, k)
    expected = table.apply(
        lambda x: normalized_mutual_info_score(labels, plain.line_clusters(x.to_numpy(), k))
    )
    ranking = mw.rank_features({"rna": table}, labels)
    found = ranking.set_index("feature")["nmi"]
    assert ranking["nmi"].is_monotonic_decreasing
    assert (found - expected).abs().median() < 1e-9
    assert (found - expected).abs().max() < 0.04
    assert expected[found.index[:5]].min() >= expected.nlargest(5).min() - 1e-9


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: np.log1p(rng.negative_binomial(2, 0.02, 200)),
        lambda rng: np.maximum(rng.normal(size=200), 0),
        lambda rng: rng.standard_t(1.5, 200),
        lambda rng: rng.normal(size=200) + 1e4 * rng.integers(3, size=200),
        lambda rng: rng.choice(5, 200, p=[0.03, 0.2, 0.5, 0.22, 0.05]).astype(float),
    ],
    ids=["counts", "half zeros", "outliers", "far apart", "copy numbers"],
)
def test_awkward_features_cluster_as_the_plain_definition_does(draw):
    lines = np.array([draw(np.random.default_rng(seed)) for seed in range(5)])
    for line, found in zip(lines, cluster_lines(lines, 3), strict=True):
        assert adjusted_rand_score(found, plain.line_clusters(line, 3)) > 0.9


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    n=st.integers(2, 150),
    k=st.integers(2, 9),
    decimals=st.integers(-1, 3),
    power=st.integers(-200, 200),
)
def test_clusters_depend_on_neither_order_unit_nor_other_lines(n, k, decimals, power):
    rng = np.random.default_rng(n)
    lines = (rng.standard_t(2, (4, n)) * 3).round(decimals)
    lines[rng.random(lines.shape) < 0.1] = np.nan
    found, order = cluster_lines(lines, k), rng.permutation(n)
    assert ((found == -1) == np.isnan(lines)).all()
    assert found.max() < k
    np.testing.assert_array_equal(cluster_lines(lines[:1, order] * 2.0**power, k), found[:1, order])
    assert (pd.Series(found[0]).groupby(lines[0]).nunique() == 1).all()


def test_directions_are_standardised_means():
    table, labels = graded(60, 6)
    labels = labels.map({1: "low", 2: "mid", 3: "high"})
    ranking = mw.rank_features(table, labels).set_index("feature").loc[table.columns]
    expected = ((table - table.mean()) / table.std()).groupby(labels).mean().T.add_prefix("mean_")
    np.testing.assert_allclose(ranking[expected.columns], expected)
    assert ranking.loc["f5", ["highest_in", "lowest_in"]].tolist() == ["high", "low"]
    within = (table - table.groupby(labels).transform("mean")).var() / table.var()
    np.testing.assert_allclose(ranking["variance_explained"], 1 - within)


def test_constant_binary_and_missing_features():
    labels = pd.Series([1, 2] * 20)
    table = pd.DataFrame({"flat": 0.1, "mutated": labels == 2, "empty": np.nan, "gaps": labels})
    table["gaps"] = table["gaps"].where(table.index < 10)
    before = table.copy()
    ranking = mw.rank_features(table, labels).set_index("feature")
    assert list(ranking["nmi"].items()) == [
        ("mutated", 1),
        ("gaps", 0.25),
        ("empty", 0),
        ("flat", 0),
    ]
    assert ranking["n_samples"].tolist() == [40, 10, 0, 40]
    assert ranking["highest_in"].isna().tolist() == [False, False, True, True]
    pd.testing.assert_frame_equal(table, before)


def test_raw_counts_rank_as_their_logs_do_and_sparse_as_dense():
    table, labels = graded(70, 10)  # too few to tell a depth
    counts = (2**table).round()
    expected = mw.rank_features(np.log2(counts + 1), labels)
    pd.testing.assert_frame_equal(mw.rank_features(counts, labels), expected)
    found = mw.rank_features(sparse.csr_array(counts), labels.to_numpy())
    np.testing.assert_allclose(found["nmi"], expected["nmi"])


def test_categories_are_ranked_one_by_one():
    table = pd.DataFrame({"sex": ["f", "m"] * 10, "age": np.arange(20.0)})
    assert mw.rank_features(table, [1, 2] * 10)["feature"].tolist() == ["sex=f", "sex=m", "age"]


def test_a_layer_is_scored_on_its_own_samples_and_subtypes():
    table, labels = graded(90, 8)
    part = table[labels != 2]
    ranking = mw.rank_features({"all": table, "part": part}, labels).query("layer == 'part'")
    np.testing.assert_allclose(ranking["nmi"], mw.rank_features(part, labels[part.index])["nmi"])
    assert ranking["mean_2"].isna().all()


def test_order_blocks_and_threads_change_nothing(monkeypatch):
    table, labels = graded(64, 30)
    tables = {"a": table.assign(twin=table["f29"]), "b": table}
    expected = mw.rank_features(tables, labels, n_jobs=1)
    monkeypatch.setattr(feature_blocks, "_BLOCK_VALUES", 1)
    turned = {name: tables[name].iloc[::-1, ::-1] for name in "ba"}
    pd.testing.assert_frame_equal(mw.rank_features(turned, labels[::-1], n_jobs=2), expected)


def test_a_large_cohort_is_clustered_by_its_quantiles():
    table, labels = graded(5000, 2)
    table["f1"] += 6 * labels
    table.iloc[:500, 1] = np.nan
    assert mw.rank_features(table, labels)["nmi"].tolist() == pytest.approx([0.9, 0], abs=0.005)


def test_memory_grows_only_by_the_result():
    def peak(width):
        table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, width)), dtype=float)
        tracemalloc.start()
        mw.rank_features(table, np.arange(400) % 2, n_jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(4000) - peak(1000) < 3000 * 400


def test_bad_input_is_named():
    table, labels = graded(20, 3)
    with pytest.raises(mw.InputError, match="table 'b' and the subtypes have no sample ids"):
        mw.rank_features({"a": table, "b": table.T}, labels)
    table.loc["s4", "f1"] = np.inf
    with pytest.raises(mw.InputError, match="layer 'a': sample 's4', feature 'f1' is inf"):
        mw.rank_features({"a": table}, labels)


def test_lines_that_settle_slowly_get_the_clusters_of_the_full_solution(monkeypatch):
    lines = np.log1p(np.random.default_rng(0).negative_binomial(0.3, 0.002, (150, 350)))
    lines = np.vstack([lines, np.random.default_rng(1).standard_cauchy((150, 350))])
    found = cluster_lines(lines, 8)
    monkeypatch.setattr(line_spectrum, "_STEPS", ())
    exact = cluster_lines(lines, 8)
    assert min(map(adjusted_rand_index, found, exact, strict=True)) > 0.9


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_max_features_clusters_the_best_explained_of_each_layer(form):
    table, labels = graded(60, 30)
    tables = {"wide": form(table), "narrow": form(table.iloc[:, :4])}
    everything, limited = (
        mw.rank_features(tables, labels.to_numpy(), max_features=n) for n in (None, 10)
    )
    assert limited["nmi"].notna().tolist() == [True] * 14 + [False] * 20
    is_wide = everything["layer"] == "wide"
    best = everything[is_wide].nlargest(10, "variance_explained").index
    expected = everything[everything.index.isin(best) | ~is_wide].reset_index(drop=True)
    pd.testing.assert_frame_equal(limited.head(14), expected)
    assert limited["variance_explained"][14:].is_monotonic_decreasing
