"""A study's main findings, as sentences."""

import shlex
from collections.abc import Hashable

import pandas as pd

from multiplexwalk.checks import counted, quoted
from multiplexwalk.report.results import Results
from multiplexwalk.subtypes.resampling import MIN_OVERLAP
from multiplexwalk.survival.outcomes import SIGNIFICANT

_FACTORS = {
    "depth": "the depth of {}",
    "missingness": "the share of missing values in {}",
    "presence": "whether a sample has {}",
    "batch": "the column {}",
}


def findings(study: Results) -> list[str]:
    """Reasons to doubt the groups come before anything that is said of them."""
    is_unstable = study.stability is not None and not study.stability.stable
    opening = (verdict, _partition) if is_unstable else (_partition, verdict)
    before = [part(study) for part in (*opening, _runners_up, assays)]
    after = [part(study) for part in (_known, _clinical, _markers, _enrichment)]
    return [*suspicions(study), *filter(None, [*before, *_survival(study), *after])]


def main_findings(study: Results) -> list[str]:
    """Those for the report's first screen, where a table tells of each subtype."""
    return list(
        filter(None, [_partition(study), *_survival(study), _known(study), _clinical(study)])
    )


def weaknesses(study: Results, subtype: Hashable) -> list[str]:
    """The reasons to doubt one subtype."""
    reasons = (
        ["may be an artefact"] if study.suspects["subtype"].isin([subtype, "all"]).any() else []
    )
    if stability := study.stability:
        if not stability.by_subtype[subtype] >= MIN_OVERLAP:
            reasons.append("does not come back under resampling")
        pairs = stability.separation[~stability.separation["stands_out"].astype(bool)]
        others = [
            *pairs["other"][pairs["subtype"] == subtype],
            *pairs["subtype"][pairs["other"] == subtype],
        ]
        reasons += [f"blends into {listed(sorted(map(str, others)), 4)}"] if others else []
    return reasons


def marker_names(study: Results, subtype: Hashable, is_high: bool, count: int = 3) -> list[str]:
    if (markers := study.top_markers) is None:
        return []
    own = markers[(markers["subtype"] == subtype) & ((markers["auc"] > 0.5) == is_high)]
    own = (own if is_high else own.sort_values("auc", kind="stable")).head(count)
    if len(study.multiplex) == 1:
        return own["feature"].astype(str).tolist()
    return [f"{name} ({layer})" for name, layer in zip(own["feature"], own["layer"], strict=True)]


def suspicions(study: Results) -> list[str]:
    """For each remedy, the subtypes that call for it, the strongest case first."""
    suspects, k = study.suspects, study.subtypes.n_clusters
    remedies = [
        _remedy(study, kind, name)
        for kind, name in zip(suspects["kind"], suspects["name"], strict=True)
    ]
    by_remedy = suspects.groupby(pd.Series(remedies, suspects.index, object), sort=False)
    return [f"Suspect: {_suspicion(rows, k)}. {remedy}" for remedy, rows in by_remedy]


def factor_text(kind: str, names: list[Hashable]) -> str:
    return _FACTORS[kind].format(listed([quoted(name) for name in names]))


def _suspicion(rows: pd.DataFrame, n_subtypes: int) -> str:
    single = [str(one) for one in sorted(set(rows["subtype"]) - {"all"})]
    if 0 < len(single) < n_subtypes and (rows["subtype"] == "all").any():
        who = f"the subtypes, above all {listed(single)}, go"
    elif len(single) == 1:
        who = f"subtype {single[0]} goes"
    else:
        who = f"subtypes {listed(single)} go" if single else "the subtypes together go"
    what = factor_text(rows["kind"].iloc[0], rows["name"].unique().tolist())
    most = "up to " if len(rows) > 1 else ""
    return f"{who} with {what} ({most}{rows['explained'].max():.0%} of the variance)"


def _remedy(study: Results, kind: str, name: Hashable) -> str:
    if kind == "presence":
        return "Keep only the samples with every layer: complete_cases=True, or --complete-cases."
    if kind == "batch":
        option, value = "batch", name
        is_out = all(name in study.settings["batch"].get(layer, ()) for layer in study.multiplex)
    else:
        option, value = "adjust", kind
        is_out = kind in study.settings["adjust"].get(name, ())
    if is_out:
        return (
            f"Taking out {quoted(value)} did not remove this: leave out the samples or the layer "
            "that it affects."
        )
    return f"Take it out with {option}={quoted(value)}, or --{option} {shlex.quote(str(value))}."


def listed(items: list[str], limit: int = 12) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    if len(items) > limit:
        items = [*items[:limit], f"{len(items) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _partition(study: Results) -> str:
    cohort = f"{counted(len(study.labels), 'sample')} in {counted(len(study.multiplex), 'layer')}"
    if study.subtypes.n_clusters == 1:
        return f"{cohort} form one group."
    sizes = [f"{size:,}" for size in study.subtypes.sizes]
    shown = (
        listed(sizes)
        if len(sizes) <= 8
        else "{:,} to {:,}".format(*study.subtypes.sizes.agg(["min", "max"]))
    )
    how = "were given in" if study.subtypes.method == "given" else "were split into"
    return f"{cohort} {how} {len(sizes)} groups of {shown}."


def verdict(study: Results) -> str:
    return study.stability.verdict if study.stability else "Stability was not tested."


def _runners_up(study: Results) -> str | None:
    if study.settings["n_clusters"] is not None or study.settings["clustering"] != "spectral":
        return None
    others = ", then ".join(str(k) for k in study.subtypes.runners_up)
    return f"Next-best numbers of groups: {others}." if others else None


def assays(study: Results) -> str:
    stated = study.settings["data_type"]
    kinds = [
        f"{name} as {layer.info['data_type']} ({'set' if name in stated else 'judged'})"
        for name, layer in study.multiplex.items()
    ]
    advice = "" if len(stated) == len(kinds) else " Set a kind with data_type=, or --data-type."
    return f"Prepared {listed(kinds)}.{advice}"


def _survival(study: Results) -> list[str]:
    return study.survival.summary() if study.survival else []


def _known(study: Results) -> str | None:
    if (known := study.known) is None:
        return None
    return f"Agreement with the known subtypes: NMI {known.nmi:.2f}, ARI {known.ari:.2f}."


def _clinical(study: Results) -> str | None:
    if study.clinical is None or not (n_tested := study.clinical["fdr"].count()):
        return None
    names = [str(name) for name in study.clinical.index[study.clinical["fdr"] < SIGNIFICANT]]
    which = f": {listed(names, 4)}" if names else ""
    return (
        f"Clinical columns that go with the groups at a false discovery rate of 5%, "
        f"{len(names):,} of {n_tested:,}{which}."
    )


def _markers(study: Results) -> str | None:
    if study.markers is None:
        return None
    best = {name: marker_names(study, name, True, 1) for name in study.subtypes.sizes.index}
    names = [f"{own[0]} in {subtype}" for subtype, own in best.items() if own]
    return f"The best high marker of each subtype: {listed(names, 8) or 'none is clear'}."


def _enrichment(study: Results) -> str | None:
    if study.enrichment is None:
        return None
    names = study.enrichment.query(f"fdr < {SIGNIFICANT}")["gene_set"].astype(str).unique().tolist()
    return f"Gene sets enriched at a false discovery rate of 5%: {listed(names, 3) or 'none'}."
