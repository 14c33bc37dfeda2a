"""The methods paragraph, from what the layers and the fused network record of their making."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from multiplexwalk import __version__
from multiplexwalk.checks import counted
from multiplexwalk.numerics.sparse import stored
from multiplexwalk.omics.embedding import MOST_MISSING
from multiplexwalk.omics.matrix import as_features
from multiplexwalk.omics.preprocessing import MAX_MISSING
from multiplexwalk.report.findings import factor_text, listed
from multiplexwalk.report.results import Results

_FUSIONS = {
    "walk": "the package's default, a walk with restart on the multiplex (after Wen et al. 2021)",
    "rwrf": "random walk with restart fusion (RWRF; Wen et al. 2021)",
    "rwrnf": "random walk with restart and neighbour fusion (RWRNF; Wen et al. 2021)",
    "snf": "similarity network fusion (SNF; Wang et al. 2014)",
    "anf": "affinity network fusion (ANF)",
    "nemo": "neighbourhood-based multi-omics clustering (NEMO)",
    "rsnf": "similarity network fusion with random walks (RSNF; after Liu et al. 2021)",
    "r2snf": "fusion with random walks and relative entropy (R²SNF; after Liu et al. 2021)",
    "concatenation": "concatenating their scaled features",
    "coca": "clustering each layer and comparing the assignments (COCA)",
}
# What the default does to each kind of assay, besides the logarithms that its record tells of.
_TREATMENTS = {
    "peaks": "as square roots of each sample's shares",
    "binary": "kept as 0 and 1",
    "mixed": "with a column for each category",
    "components": "taken as they are",
}
# The same for the papers' methods.
_PAPER_TREATMENTS = {
    "counts": "taken as log2(x + 1) and standardised",
    "intensities": "taken as log2(x + 1) and standardised",
    "binary": "kept as 0 and 1",
    "mixed": "with a column for each category, and standardised",
}
# Any other reason in the record is a share of missing values.
_DROPPED = {"constant": "as constant", "lacks a layer": "for lacking another layer"}
# A setting that is not listed is written as its name and its value.
_PHRASES = {
    "metric": "{} distance",
    "kernel": "{} kernel",
    "bandwidth": "bandwidth {}",
    "n_neighbors": "{} nearest neighbours",
    "scale_neighbors": "local scale from {} neighbours",
    "n_components": "{} principal components",
    "search": "{} neighbour search",
    "recall": "recall {} on a sample",
    "restart": "restart probability {}",
    "n_steps": "{} iterations",
    "route": "computed by the {} route",
    "dropped_mass": "a share {} of the walks' mass dropped to keep the network sparse",
}
_SPELLINGS = {
    "anchored_cosine": "anchored cosine",
    "euclidean": "Euclidean",
    "sqeuclidean": "squared Euclidean",
    "snftool": "SNFtool's",
}


_REFERENCES = {
    "Benjamini and Hochberg 1995": "Controlling the false discovery rate. J R Stat Soc B 57",
    "Efron 1977": "The efficiency of Cox's likelihood function for censored data. "
    "J Am Stat Assoc 72",
    "Grambsch and Therneau 1994": "Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 81",
    "Hennig 2007": "Cluster-wise assessment of cluster stability. Comput Stat Data Anal 52",
    "Liu et al. 2021": "Similarity network fusion based on random walk and relative entropy for "
    "cancer subtype prediction of multigenomic data. Scientific Programming",
    "Rappoport and Shamir 2018": "Multi-omic and multi-view clustering algorithms: review and "
    "cancer benchmark. Nucleic Acids Res 46",
    "Traag et al. 2019": "From Louvain to Leiden: guaranteeing well-connected communities. "
    "Sci Rep 9",
    "Wang et al. 2014": "Similarity network fusion for aggregating data types on a genomic scale. "
    "Nat Methods 11",
    "Wen et al. 2021": "Multi-dimensional data integration algorithm based on random walk with "
    "restart. BMC Bioinformatics 22",
    "Wu and Smyth 2012": "Camera: a competitive gene set test accounting for inter-gene "
    "correlation. Nucleic Acids Res 40",
}


def references(paragraph: str) -> list[str]:
    return [f"{name}. {work}." for name, work in _REFERENCES.items() if name in paragraph]


def methods_paragraph(study: Results) -> str:
    parts = (_preparation, _layers, _fusion, _clustering, _artefacts, _survival, _associations)
    return " ".join(sentence for part in parts for sentence in part(study))


def _settings(info: Mapping[str, Any], *left_out: str) -> str:
    phrases = []
    for name, value in info.items():
        if name in left_out or value is None or value is False:
            continue
        words = name.removeprefix("n_").replace("_", " ")
        if value is True:
            phrases.append(words)
        elif name in _PHRASES and not isinstance(value, Mapping):
            phrases.append(
                _PHRASES[name].format(_SPELLINGS.get(value, _value(value).replace("_", "-")))
            )
        else:
            phrases.append(f"{words} {_value(value)}")
    return ", ".join(phrases)


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return listed([f"{name} {_value(one)}" for name, one in value.items()], len(value))
    if isinstance(value, list | tuple):
        return listed([_value(one) for one in value], len(value))
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _preparation(study: Results) -> list[str]:
    is_default = study.settings["method"] == "walk"
    layers = []
    for name, layer in study.multiplex.items():
        details = [counted(len(layer), "sample")]
        if "n_features" in layer.info:
            details.append(counted(layer.info["n_features"], "feature"))
        details.append(_assay(study, name))
        layers.append(f"{name} ({', '.join(details)})")
    sentences = [
        f"We analysed {counted(len(study.labels), 'sample')} with multiplexwalk {__version__}, "
        f"using {listed(layers, len(layers))}."
    ]
    limits = MOST_MISSING if is_default else (MAX_MISSING, MAX_MISSING)
    sentences += [*_cleaning(study.multiplex.record, *limits), *_nuisances(study)]
    if is_default and any("signal" in layer.info for layer in study.multiplex.values()):
        sentences.append(
            "Each table was reduced to its principal components, each weighted by how far it rose "
            "above the Marchenko-Pastur edge of noise."
        )
    if study.settings["complete_cases"]:
        sentences.append("Only samples with every layer were used.")
    elif n_partial := int((~study.multiplex.presence.all(axis=1)).sum()):
        sentences.append(f"Samples that lack a layer ({n_partial:,}) were kept in those they have.")
    return sentences


def _cleaning(record: pd.DataFrame, *limits: float) -> list[str]:
    """Only what the record says was done."""
    sentences, most = [], dict(zip(("sample", "feature"), limits, strict=True))
    for (layer, axis, action), rows in record.groupby(["layer", "axis", "action"], sort=False):
        these = f"In {layer}, {counted(len(rows), str(axis))}"
        if action == "dropped":
            of_gaps = f"for over {most[axis]:.0%} missing values"
            reasons = dict.fromkeys(_DROPPED.get(why, of_gaps) for why in rows["reason"])
            sentences.append(
                f"{these} {'was' if len(rows) == 1 else 'were'} dropped {' or '.join(reasons)}."
            )
        elif action == "filled" and axis == "sample":
            sentences.append(
                f"{these} had gaps filled {rows['reason'].iloc[0].partition(', ')[2]}."
            )
        elif action == "unlinked":
            sentences.append(f"{these} had only zeros, and got no edges there.")
        elif action == "selected":
            sentences.append(f"In {layer}, {rows['reason'].iloc[0]} features were kept.")
    return sentences or ["Every sample and feature was kept, and there were no gaps to fill."]


def _assay(study: Results, name: str) -> str:
    kind = what = study.multiplex[name].info["data_type"]
    if (
        kind == "counts"
        and (stored(as_features(study.cohort.tables[name]).values[:20]) % 1 > 0).any()
    ):
        what = "normalised counts"
    text = f"{'set' if name in study.settings['data_type'] else 'judged'} to be {what}"
    if study.settings["method"] != "walk":
        return f"{text}, {_PAPER_TREATMENTS.get(kind, 'standardised')}"
    # A narrow table, or one on the border between two kinds, gets only part of the treatment.
    record = study.multiplex.record
    logged = record.loc[(record["layer"] == name) & (record["action"] == "logged"), "reason"]
    if len(logged):
        how = logged.iloc[0]
        how += " with c the median amount above 0"
        return f"{text}, {'divided' if how.startswith('by ') else 'taken as'} {how}"
    return f"{text}, {_TREATMENTS[kind]}" if kind in _TREATMENTS else text


def _nuisances(study: Results) -> list[str]:
    layers: dict[str, list[str]] = {}
    for layer in study.multiplex:
        names = [f"the batch {name}" for name in study.settings["batch"].get(layer, ())]
        names += [str(name) for name in study.settings["adjust"].get(layer, ())]
        if names:
            layers.setdefault(listed(names, len(names)), []).append(str(layer))
    return [
        f"Each feature of {listed(where, len(where))} was adjusted for {what} by linear regression."
        for what, where in layers.items()
    ]


def _layers(study: Results) -> list[str]:
    """One sentence: the settings that all layers share, then each one's own."""
    infos = {name: layer.info for name, layer in study.multiplex.items()}
    told = ("n_features", "data_type", "structure", "signal")
    first = next(iter(infos.values()))
    shared = {k: v for k, v in first.items() if all(info.get(k) == v for info in infos.values())}
    own = [(name, _settings(info, *told, *shared)) for name, info in infos.items()]
    parts = [_settings(shared, *told), *(f"{name}: {text}" for name, text in own if text)]
    details = "; ".join(filter(None, parts))
    sentences = [f"Each layer became a similarity network of its samples ({details})."]
    if shared.get("kernel") == "mutual_rank":
        sentences.append(
            "An edge weighed exp(−(r + s) / 2k), where r and s are its two samples' places in each "
            "other's lists of neighbours, and k the number of neighbours."
        )
    return sentences


def _fusion(study: Results) -> list[str]:
    info = study.fused.info
    details = _settings(info, "method", "layers")
    method = _FUSIONS.get(info["method"], info["method"])
    sentences = [f"The layers were fused by {method}{f'; settings: {details}' if details else ''}."]
    if info["method"] == "walk" and len(study.multiplex) > 1:
        sentences.append(
            "Beforehand, each edge was weakened, down to a twentieth for each other layer, as far "
            "as walks of 16 steps in that layer set its two ends apart."
        )
        if study.settings["layer_weights"] is None:
            sentences.append(
                "The layer weights were not set by hand: a layer counted if it had structure of "
                "its own or agreed with another beyond chance, and weighed more the more its "
                "leading eigenvectors overlapped with the others'."
            )
    return sentences


def _clustering(study: Results) -> list[str]:
    k = counted(study.subtypes.n_clusters, "group")
    if study.settings["clustering"] == "given":
        sentences = [f"The {k} were given, and not found by clustering."]
    elif study.settings["clustering"] == "leiden":
        sentences = [f"Leiden clustering (Traag et al. 2019) of the fused network gave {k}."]
    else:
        is_chosen = study.settings["n_clusters"] is None
        how = "chosen by the eigengap times the modularity" if is_chosen else "set by the user"
        sentences = [f"Spectral clustering split the fused network into {k}, a number {how}."]
    if study.vote:
        top = listed([str(k) for k in study.vote.top_two])
        sentences.append(f"A vote of seven validity indices favoured {top} groups.")
    if stability := study.stability:
        sentences.append(
            f"Stability was measured on {stability.n_used:,} samples, by repeating the fusion and "
            f"spectral clustering on {len(stability.scores)} random four fifths of them, "
            f"and on {len(stability.null_cohesion)} Gaussian cohorts without subtypes."
        )
        sentences.append(
            "To be stable, every group had to come back with a mean Jaccard index of 0.75 "
            "(Hennig 2007), few samples could lie between any two, "
            "the groups had to be more distinct than the Gaussian cohorts' clusters, and none "
            f"could be suspect. They were {'' if stability.stable else 'not '}found to be stable."
        )
    return sentences


def _artefacts(study: Results) -> list[str]:
    def factors(tests: pd.DataFrame) -> str:
        names = tests.groupby("kind")["name"].unique()
        return "; ".join(factor_text(str(kind), list(some)) for kind, some in names.items())

    if study.artefact_tests.empty:
        return []
    outcome = (
        "None explained a group."
        if study.suspects.empty
        else f"The groups are suspect, as they go with {factors(study.suspects)}."
    )
    return [
        "Each group, and all together, were tested with Holm's correction against technical "
        f"factors: {factors(study.artefact_tests)}.",
        outcome,
    ]


def _survival(study: Results) -> list[str]:
    if not (study.survival and (test := study.survival.logrank)):
        return []
    outcomes, settings = study.survival, study.settings
    unit = f", in {outcomes.time_unit}," if outcomes.time_unit else ""
    strata = listed([str(name) for name in settings["strata"]], 99)
    stratified = f", stratified by {strata}" if strata else ""
    why = (
        ""
        if test.method == "chi2"
        else ", as χ² is too liberal on small groups (Rappoport and Shamir 2018)"
    )
    sentences = [
        f"Survival{unit} played no part in forming the groups here. It was estimated by "
        f"Kaplan-Meier curves and compared by the log-rank test{stratified}, with its p-value from "
        f"{test.source_text}{why}."
    ]
    if hazards := outcomes.hazards:
        names = [str(name) for name in settings["covariates"]]
        adjusted = f"adjusted for {listed(names, len(names))}" if names else "without covariates"
        sentences += [
            f"Hazard ratios against {hazards.table['against'].iloc[0]} are from a Cox model of "
            f"{counted(hazards.n_patients, 'patient')} (ties by Efron 1977), "
            f"{adjusted}{stratified}.",
            "The groups were tested as a whole by the likelihood ratio, discrimination was "
            "measured by Harrell's C-index, and proportional hazards were checked by a score test "
            "on Kaplan-Meier time (Grambsch and Therneau 1994).",
        ]
    if outcomes.treatment is not None:
        interaction = ", and their interaction with the groups by the likelihood ratio"
        sentences.append(
            f"The arms of {settings['treatment']} were compared by a log-rank test within each "
            f"group{interaction if outcomes.interaction else ''}."
        )
    return sentences


def _associations(study: Results) -> list[str]:
    sentences = []
    if study.clinical is not None:
        sentences.append(
            "Numeric and ordered clinical columns were tested by the Kruskal-Wallis test, and "
            "categories by the χ² test, or by an exact or permutation test where counts were small."
        )
    if study.markers is not None:
        sentences.append(
            "Each group was set against the other samples by Wilcoxon's rank-sum test, or Fisher's "
            "exact test for features of 0 and 1, and its markers were ordered by their AUC."
        )
        if study.marker_tables:
            sentences.append("For this too, dense tables were adjusted first.")
    if study.enrichment is not None:
        sets = counted(study.settings["n_gene_sets"], "gene set")
        sentences.append(
            f"Each group's whole ranking of genes was tested against {sets} by a rank-sum test "
            "that allows for a correlation of 0.01 between genes (Wu and Smyth 2012)."
            if study.settings["enrichment"] == "ranks"
            else "Each group's best high and low features in each layer (p < 0.05; at most 200, "
            f"and a quarter of the layer) were tested against {sets} by the hypergeometric test, "
            "with the measured genes as background."
        )
    if study.clinical is not None or study.markers is not None or study.survival:
        sentences.append("False discovery rates follow Benjamini and Hochberg 1995.")
    return sentences
