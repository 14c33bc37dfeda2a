import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw

AWKWARD = ['<b>&"x"', "</script>", "Müller 7", "$x$", "NA", "001", "=1+1", "_low"]


def ring(names, directed=False):
    """A cycle whose weights are 1, 1/2, 1/3 and so on."""
    pairs = zip(names, [*names[1:], names[0]], strict=True)
    edges = [(a, b, 1 / number) for number, (a, b) in enumerate(pairs, 1)]
    return mw.Layer.from_edges(edges, directed=directed, nodes=names)


def toy_multiplex(coupling=None):
    """Layers with different nodes in different orders, an isolated node, and typed attributes."""
    rna = mw.Layer.from_edges(
        [("A", "B", 1), ("B", "C", 0.5), ("C", "A", 0.1 + 0.2)], nodes=["C", "B", "A", "alone"]
    )
    protein = mw.Layer.from_edges([("A", "B", 2.0), ("B", "D", 1e-300), ("D", "D", 3.0)])
    attributes = pd.DataFrame(
        {
            "subtype": [1, 1, 2, 2],
            "age": [61.0, np.nan, 47.5, np.inf],
            "smoker": [True, False, True, False],
            "stage": ["II", "NA", None, "IV"],
        },
        index=["A", "B", "C", "D"],
    )
    return mw.Multiplex({"rna": rna, "protein": protein}, coupling).with_attributes(attributes)


def toy_network():
    """Genes and diseases that share the id 7, with links in one direction."""
    genes = mw.Multiplex({"ppi": ring([7, 8, 9]), "pathway": ring([9, 8, 10], directed=True)})
    diseases = ring(["flu", "cold", "7"]).with_attributes(score={"flu": 0.5, "7": 0.25})
    links = {("gene", "disease"): [(7, "7", 0.5), (10, "flu", 2.0)]}
    return mw.Heterogeneous({"gene": genes, "disease": diseases}, links, directed=True)


def with_evidence():
    """Edge attributes of each type, with gaps, clashing names, and a layer that has none."""
    regulation = pd.DataFrame(
        {
            "source": ["A", "B", "C", "C"],
            "target": ["B", "A", "A", "C"],
            "sign": [1, -1, 1, -1],
            "evidence": ["ChIP", "=1+1", None, "</script>"],
            "name": ["w", "x", "y", "z"],
            "is direct": [True, False, True, True],
        }
    )
    binding = pd.DataFrame(
        {"source": ["D", "B"], "target": ["B", "A"], "weight": [0.5, 2], "p": [np.inf, 1e-300]}
    ).assign(evidence=pd.Categorical(["Y2H", "MS"]), interaction=["pp", "pd"])
    layers = {
        "regulation": mw.Layer.from_edges(regulation, directed=True),
        "binding": mw.Layer.from_edges(binding, nodes=["D", "alone"]),
    }
    return mw.Multiplex(layers | {"plain": ring(list("CAD"))})


def network_with_evidence():
    links = pd.DataFrame(
        {"gene": list("ADA"), "disease": ["flu", "flu", "cold"], "score": [1, 2, 3]}
    )
    links = links.assign(source=["OMIM", "Orphanet", "OMIM"], year=[1999, 2020, 2001])
    return mw.Heterogeneous(
        {"gene": with_evidence(), "disease": None}, {("gene", "disease"): links}
    )


@pytest.fixture
def multiplex():
    return toy_multiplex()


@pytest.fixture
def awkward():
    """Every awkward text as a node, a layer, an attribute's name and an attribute's value."""
    layers = {AWKWARD[0]: ring(AWKWARD), "$x$": ring(AWKWARD[::-2]), "</script>": ring(AWKWARD[:3])}
    table = pd.DataFrame({"subtype": AWKWARD[::-1], '</script>"$y$': AWKWARD}, index=AWKWARD)
    return mw.Multiplex(layers).with_attributes(table)


@pytest.fixture(scope="session")
def cohort():
    return mw.datasets.planted_groups(60, (20, 20), 3, separation=8.0, seed=0)


@pytest.fixture(scope="session")
def fused(cohort):
    return mw.fuse(mw.Multiplex.from_features(cohort.tables)).with_attributes(subtype=cohort.labels)
