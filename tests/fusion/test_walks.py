import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import multiplexwalk as mw

EXACT = ["closed_form", "iterative"]


def assert_matches(fused, expected):
    ours, theirs = fused.to_frame().loc[expected.index, expected.index], expected + expected.T
    np.testing.assert_allclose(
        ours / ours.max().max(), theirs / theirs.max().max(), atol=1e-9, rtol=0
    )


@pytest.fixture(scope="module")
def layers(reference):
    return {name: mw.Layer.from_adjacency(reference(f"fusion/affinity_{name}")) for name in "abc"}


@pytest.mark.parametrize("route", EXACT)
def test_the_authors_outputs(layers, reference, route):
    assert_matches(mw.fusion.rwrf(layers, route=route), reference("fusion/rwrf"))
    assert_matches(mw.fusion.rwrnf(layers, route=route), reference("fusion/rwrnf"))
    options = {"restart": 0.4, "n_neighbors": 5, "seed_share": 0.6, "mirror_weight": 0.7}
    two = mw.fusion.rwrnf({name: layers[name] for name in "ab"}, route=route, **options)
    assert_matches(two, reference("fusion/rwrnf_two_layers"))


def test_the_other_reference_programs(layers, reference):
    assert_matches(mw.fusion.snf(layers, n_neighbors=10), reference("fusion/snf"))
    assert_matches(mw.fusion.anf(layers, n_neighbors=10), reference("fusion/anf"))
    tables = {"a": reference("fusion/features_a")[:-6], "b": reference("fusion/features_b")[6:]}
    assert_matches(mw.fusion.nemo(tables, preprocess=False), reference("fusion/nemo_partial"))


def random_layers(rng, n):
    layers = {}
    for name in "abc"[: rng.integers(1, 4)]:
        nodes = np.r_[0, 1 + rng.permutation(n - 1)[: rng.integers(n // 2, n)]]
        weights = rng.random((len(nodes),) * 2) * (rng.random((len(nodes),) * 2) < 4 / n)
        weights = weights if rng.random() < 0.3 else weights + weights.T
        layers[name] = mw.Layer.from_adjacency(weights, nodes=nodes)
    return layers


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([12, 130]),
    restart=st.sampled_from([0.05, 0.7, 0.995, 1]),
    stay=st.sampled_from([None, 0, 0.3, 1]),
    mirror_weight=st.sampled_from([None, 0, 0.9]),
)
def test_routes_agree_on_any_multiplex(seed, n, restart, stay, mirror_weight):
    rng = np.random.default_rng(seed)
    layers = random_layers(rng, n)
    weights = {name: rng.choice([0, 1, 5]) for name in list(layers)[1:]}
    options = {"restart": restart, "stay": stay, "layer_weights": weights}
    if mirror_weight is not None:
        options |= {"mirror_weight": mirror_weight, "n_neighbors": 2}
    method = mw.fusion.rwrf if mirror_weight is None else mw.fusion.rwrnf
    closed, iterated, local = (method(layers, route=r, **options) for r in (*EXACT, "sparse"))
    np.testing.assert_allclose(closed.to_frame(), iterated.to_frame(), atol=1e-9)
    assert (local.to_frame() <= closed.to_frame() + 1e-9).all().all()
    kept = local.adjacency.sum() / closed.adjacency.sum()
    assert local.info["dropped_mass"] == pytest.approx(1 - kept, abs=1e-5)


def test_the_walker_uses_only_the_layers_that_a_sample_has():
    layers = {"x": mw.Layer.from_edges([("a", "b")]), "y": mw.Layer.from_edges([("b", "c")])}
    # The states are a and b in x, then b and c in y.
    walk = np.array([[0, 1, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 1, 0]])
    starts = np.array([[1, 0, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0, 1]])
    ends = 0.7 * starts @ np.linalg.inv(np.eye(4) - 0.3 * walk) @ (starts.T > 0)
    assert_matches(mw.fusion.rwrf(layers), pd.DataFrame(ends, list("abc"), list("abc")))


def test_a_layer_of_weight_zero_has_no_say(layers):
    without = mw.fusion.rwrf({name: layers[name] for name in "ab"}).to_frame()
    assert_matches(mw.fusion.rwrf(layers, layer_weights={"c": 0}), without)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"restart": 0}, r"restart must be a number in \(0, 1\]; found 0"),
        ({"restart": 1.5}, "found 1.5"),
        ({"restart": float("nan")}, "found nan"),
        ({"route": "dense"}, "route must be one of"),
        ({"layer_weights": {"A": 1}}, "names 'A', but the layers are 'a'"),
        ({"layer_weights": {"b": -1}}, "gives 'b' the weight -1"),
    ],
)
@pytest.mark.parametrize("method", ["rwrf", "fuse"])
def test_bad_options(layers, method, options, message):
    with pytest.raises(mw.InputError, match=message):
        (mw.fuse if method == "fuse" else mw.fusion.rwrf)(layers, **options)


@pytest.mark.parametrize("method", ["rwrf", "rwrnf"])
def test_fusion_beats_both_views_of_the_noise_simulation(method):
    from sklearn.metrics import normalized_mutual_info_score

    scores = []
    for seed in range(20):
        cohort = mw.datasets.noise_simulation(seed=seed)
        result = mw.fusion.run(cohort.tables, method)
        found = [
            mw.cluster(layer, 2).labels for layer in (result.fused, *result.multiplex.values())
        ]
        scores.append([normalized_mutual_info_score(cohort.labels, labels) for labels in found])
    fused, *alone = np.mean(scores, axis=0)
    assert fused > max(alone) + 0.05


@pytest.mark.parametrize("restart", [0.7, 0.4, 0.05, 1e-6])
def test_the_default_route_drops_at_most_a_tenth(restart, monkeypatch):
    monkeypatch.setattr("multiplexwalk.fusion.recommended._EXACT_UP_TO", 200)
    multiplex = mw.Multiplex.from_features(mw.datasets.planted_groups(400, (20, 20, 20)))
    chosen, exact = (mw.fuse(multiplex, restart=restart, route=r) for r in ("auto", "closed_form"))
    dropped = 1 - chosen.adjacency.sum() / exact.adjacency.sum()
    assert dropped == pytest.approx(chosen.info.get("dropped_mass", 0), abs=1e-6)
    assert dropped <= 0.1
    assert (chosen.info["route"] == "sparse") == (restart > 0.1)


def test_a_cohort_too_large_for_an_exact_route_is_told_what_is_dropped(monkeypatch):
    monkeypatch.setattr("multiplexwalk.fusion.recommended._EXACT_UP_TO", 50)
    monkeypatch.setattr("multiplexwalk.fusion.walks._PAPERS_EXACT_UP_TO", 50)
    multiplex = mw.Multiplex.from_features(mw.datasets.planted_groups(200, (20, 20)))
    with pytest.warns(mw.DataWarning, match=r"lacks \d\d% of their mass"):
        assert mw.fuse(multiplex, restart=0.01).info["route"] == "sparse"
