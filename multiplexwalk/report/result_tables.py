"""A study's results as named tables. A table's index is written only if it has a name."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.prediction.result import Assignment
from multiplexwalk.report.results import Results
from multiplexwalk.subtypes.characteristics import described
from multiplexwalk.subtypes.splits import split_table

# Where in a study each table stands, and what its rows are.
_PLACES = {
    "suspects": ("suspects", None),
    "artefact_tests": ("artefact_tests", None),
    "separation": ("stability.separation", None),
    "layer_agreement": ("agreement", None),
    "layer_left_out": ("left_out", "layer"),
    "kaplan_meier": ("survival.curves.curves", None),
    "survival_medians": ("survival.curves.medians", "subtype"),
    "logrank_pairs": ("survival.pairwise", None),
    "logrank_by_k": ("survival.by_k", "k"),
    "hazard_ratios": ("survival.hazards.table", "term"),
    "proportional_hazards": ("survival.hazards.proportionality", "variable"),
    "treatment_effects": ("survival.treatment", "subtype"),
    "treatment_interaction": ("survival.interaction.table", "term"),
    "clinical_association": ("clinical", "column"),
    "known_subtypes": ("known.table", "subtype"),
    "subtype_markers": ("top_markers", None),
    "differential": ("differential", None),
    "markers": ("markers", None),
    "enrichment": ("enrichment", None),
}


def result_tables(study: Results) -> dict[str, pd.DataFrame]:
    tables = {name: build(study) for name, build in _BUILDERS.items()}
    return {name: table for name, table in tables.items() if table is not None} | found_tables(
        study
    )


def found_tables(results: Results | Assignment) -> dict[str, pd.DataFrame]:
    """The tables that a study, or a placement of new patients, holds ready-made."""
    tables = {"logrank": _logrank_table(results), "cox_tests": _cox_table(results)}
    for name, (place, rows) in _PLACES.items():
        table: Any = results
        for attribute in place.split("."):
            table = getattr(table, attribute, None)
        if table is not None:
            tables[name] = table.rename_axis(rows) if rows else table
    return {name: table for name, table in tables.items() if table is not None}


def subtype_table(study: Results) -> pd.DataFrame:
    sizes = study.subtypes.sizes
    table = pd.DataFrame({"samples": sizes, "share": sizes / sizes.sum()})
    if len(suspects := study.suspects):
        named = set(suspects["subtype"])
        table["suspect"] = table.index.isin(named) | ("all" in named)
    if study.stability:
        table["stability"] = study.stability.by_subtype
        table["mean_confidence"] = study.stability.confidence.groupby(study.labels).mean()
    if study.support:
        table = table.join(study.support.subtypes.add_prefix("support_"))
    return table.rename_axis("subtype")


def _sample_table(study: Results) -> pd.DataFrame:
    table = study.labels.to_frame("subtype")
    if study.stability:
        table["confidence"] = study.stability.confidence
    table["n_layers"] = study.multiplex.presence.sum(axis=1)
    if study.support:
        table = table.join(study.support.samples.add_prefix("support_"))
    return table.rename_axis("sample")


def _layer_table(study: Results) -> pd.DataFrame:
    rows = []
    for name, layer in study.multiplex.items():
        n_samples, n_features = (*np.shape(study.cohort.tables[name]), 1)[:2]
        rows.append(
            {
                "data_type": layer.info.get("data_type"),
                "samples_read": n_samples,
                "samples_used": len(layer),
                "features_read": n_features,
                "features_used": layer.info.get("n_features"),
                "edges": layer.n_edges,
            }
        )
    table = pd.DataFrame(rows, pd.Index(list(study.multiplex), name="layer"))
    if weights := study.fused.info.get("layer_weights"):
        table["weight_in_fusion"] = pd.Series(weights)
    return table


def _vote_table(study: Results) -> pd.DataFrame | None:
    if (vote := study.vote) is None:
        return None
    return pd.concat([vote.votes, vote.eigengaps, vote.indices], axis=1).rename_axis("k")


def _labels_by_k(study: Results) -> pd.DataFrame | None:
    splits = study.subtypes.splits
    return None if splits.empty else splits.add_prefix("k").rename_axis("sample")


def _split_table(study: Results) -> pd.DataFrame | None:
    splits = study.subtypes.splits
    return split_table(splits) if splits.shape[1] > 1 else None


def _logrank_table(study: Results | Assignment) -> pd.DataFrame | None:
    if not (study.survival and (test := study.survival.logrank)):
        return None
    names = ["statistic", "degrees_of_freedom", "pvalue", "method", "n_permutations"]
    names += ["chi2_pvalue", "n_patients", "n_events", "n_missing"]
    return pd.DataFrame([{name: getattr(test, name) for name in names}])


def _cox_table(study: Results | Assignment) -> pd.DataFrame | None:
    outcomes = study.survival
    models = {"subtypes": outcomes.hazards, "interaction": outcomes.interaction} if outcomes else {}
    names = ["statistic", "degrees_of_freedom", "pvalue", "concordance", "baseline_concordance"]
    names += ["n_patients", "n_events", "n_missing"]
    rows = {test: [getattr(own, name) for name in names] for test, own in models.items() if own}
    return pd.DataFrame(rows.values(), pd.Index(list(rows), name="test"), names) if rows else None


def _characteristics(study: Results) -> pd.DataFrame | None:
    if study.clinical is None or study.cohort.clinical is None:
        return None
    return described(study.cohort.clinical, study.labels, study.clinical)


_BUILDERS: dict[str, Callable[[Results], pd.DataFrame | None]] = {
    "layers_read": _layer_table,
    "preprocessing": attrgetter("multiplex.record"),
    "subtype_summary": subtype_table,
    "sample_evidence": _sample_table,
    "cluster_number": _vote_table,
    "subtypes_by_k": _labels_by_k,
    "splits": _split_table,
    "clinical_characteristics": _characteristics,
}
