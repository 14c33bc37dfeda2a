"""Co-expression layers, against a full matrix of correlations."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw


def expression(n_samples=30, n_genes=150, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_samples, 4)) @ rng.normal(size=(4, n_genes))
    values += rng.normal(size=values.shape) + rng.normal(8, 6, n_genes)
    return pd.DataFrame(values, columns=[f"g{j}" for j in rng.permutation(n_genes)])


@pytest.mark.parametrize("method", ["pearson", "spearman"])
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_neighbors": 3, "mutual": True},
        {"threshold": 0.6},
        {"threshold": 0.7, "n_neighbors": 4},
        {"n_neighbors": 500},
    ],
)
def test_edges_are_those_of_the_full_matrix(method, signed, options):
    table = expression()
    full = table.corr(method).sort_index().sort_index(axis=1)
    merits = (full if signed else full.abs()).round(12).mask(np.eye(len(full), dtype=bool), 0)
    count = options.get("n_neighbors", len(full) if "threshold" in options else 10)
    chosen = (merits.rank(axis=1, ascending=False, method="first") <= count) & (
        merits >= options.get("threshold", 1e-9)
    )
    linked = chosen & chosen.T if options.get("mutual") else chosen | chosen.T
    layer = mw.Layer.from_correlation(table, method=method, signed=signed, **options)
    assert layer.nodes.equals(table.columns)
    np.testing.assert_allclose(
        layer.to_frame().loc[full.index, full.index], merits * linked, atol=1e-11
    )
    edges = layer.edge_table()
    expected = [full.loc[a, b] for a, b in zip(edges["source"], edges["target"], strict=True)]
    np.testing.assert_allclose(edges["correlation"], expected, atol=1e-11)


def test_levels_units_and_order_change_nothing():
    table = expression()
    other = (table * np.logspace(-100, 200, 150)).sample(frac=1, axis=1, random_state=0)[::-1]
    first, second = (mw.Layer.from_correlation(own).to_frame() for own in (table, other))
    np.testing.assert_allclose(first, second.loc[first.index, first.index], atol=1e-11)


def test_memory_is_far_below_that_of_all_pairs():
    table = expression(20, 12_000)
    tracemalloc.start()
    layer = mw.Layer.from_correlation(table, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000**2
    strongest = table.corrwith(table["g11000"]).drop("g11000").abs().nlargest(10)
    np.testing.assert_allclose(layer.neighbors("g11000")[strongest.index], strongest)


def test_a_constant_gene_is_reported_and_a_gap_is_refused():
    table = expression()
    with pytest.warns(mw.DataWarning, match="1 column with one value.*'flat'"):
        assert mw.Layer.from_correlation(table.assign(flat=0.1)).neighbors("flat").empty
    table.loc[2, "g7"] = np.nan
    with pytest.raises(mw.InputError, match="sample 2, feature 'g7'"):
        mw.Layer.from_correlation(table)


def test_raw_counts_are_pointed_out():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(rng.uniform(0.3, 3, 40), rng.lognormal(3, 2, 300)) + 1)
    with pytest.warns(mw.DataWarning, match="raw counts"):
        mw.Layer.from_correlation(counts)


def test_genes_in_rows_are_not_taken_for_samples():
    table = expression()
    with pytest.warns(mw.DataWarning, match="overall level.*from_correlation"):
        mw.Multiplex.from_features({"co": table.T})
    symbols = mw.datasets.load_acc().tables["mrna"].columns[:150]
    with pytest.raises(mw.InputError, match=r"its rows are genes.*from_correlation"):
        mw.Multiplex.from_features({"co": table.set_axis(symbols, axis=1).T})
