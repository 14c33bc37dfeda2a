"""Leave-one-out on real disease genes: the default ranking beside the published one.

Usage: python -m tests.benchmarks.ranking_quality
"""

import numpy as np
import pandas as pd

import multiplexwalk as mw
from tests.benchmarks.harness import DATA

GENES = DATA / "genes"


def pairs(name):
    table = pd.read_csv(GENES / f"{name}.tsv.gz", sep="\t", header=None, dtype=str, na_filter=False)
    return table.set_axis(["gene", "disease"], axis=1)


def gene_sets(associations, network, sizes):
    known = associations[associations["gene"].isin(network.nodes)]
    sets = known.groupby("disease")["gene"].unique()
    return sets[sets.map(len).between(*sizes)]


def with_noise(network):
    """The network and a layer of random edges, twice as many as its largest layer has."""
    count = 2 * max(layer.n_edges for layer in network.values())
    ends = np.random.default_rng(0).choice(network.nodes, (count, 2))
    return mw.Multiplex({**network, "noise": mw.Layer.from_edges(pd.DataFrame(ends))})


def main():
    three = mw.datasets.fetch_gene_networks(GENES)
    two = mw.Multiplex({n: mw.Layer.from_edges(pairs(f"rwrmh/{n}")) for n in ("ppi", "pathway")})
    hpo, omim = pairs("associations/hpo_omim"), pairs("rwrmh/gene_disease")
    omim = omim[~("OMIM:" + omim["disease"]).isin(gene_sets(hpo, three, (3, 25)).index)]
    hetionet = mw.datasets.fetch_hetionet(GENES, cc_by_only=False)
    is_open = hetionet["license"] == "CC BY 4.0"
    cases = [
        ("A", three, "HPO", hpo, (3, 25)),
        ("A", three, "Hetionet, CC BY", hetionet[is_open], (3, 25)),
        ("A", three, "Hetionet, other rows", hetionet[~is_open], (3, 25)),
        ("A", three, "OMIM, not in the HPO row", omim, (3, 25)),
        ("A", three, "HPO, 2 genes", hpo, (2, 2)),
        ("A", three, "Hetionet, CC BY, 26 to 60 genes", hetionet[is_open], (26, 60)),
        ("B", two, "HPO", hpo, (3, 25)),
        ("B", two, "Hetionet, CC BY", hetionet[is_open], (3, 25)),
        ("A with noise", with_noise(three), "HPO", hpo, (3, 25)),
    ]
    print("| Network | Diseases | Held out | Top 10 | Median rank |\n|---|---|--:|--:|--:|")
    for label, network, name, associations, sizes in cases:
        sets = gene_sets(associations, network, sizes)
        old, new = (mw.cross_validate(network, sets, aggregate=a) for a in ("geometric", "auto"))
        gain, drop = new.recall(10) / old.recall(10), new.median_rank / old.median_rank
        print(
            f"| {label} | {name} | {len(new.ranks):,} "
            f"| {old.recall(10):.1%} → {new.recall(10):.1%} ({gain:.2f}×) "
            f"| {old.median_rank:,.0f} → {new.median_rank:,.0f} ({drop:.2f}×) |",
            flush=True,
        )


if __name__ == "__main__":
    main()
