"""report.html: one page with no script and no outside resource."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import pandas as pd

from multiplexwalk.checks import counted
from multiplexwalk.graphs.layer import FUSED_NEIGHBORS
from multiplexwalk.plot.cells import MAX_CELLS
from multiplexwalk.report.findings import (
    assays,
    listed,
    main_findings,
    marker_names,
    suspicions,
    verdict,
    weaknesses,
)
from multiplexwalk.report.methods import methods_paragraph, references
from multiplexwalk.report.results import (
    MAX_SUSPECT_PVALUE,
    MIN_EXPLAINED,
    Results,
)
from multiplexwalk.report.templates import MAX_LISTED, template
from multiplexwalk.survival.outcomes import SIGNIFICANT, Outcomes, median_text
from multiplexwalk.view.style import category_colors


def page_renderer(
    study: Results, tables: dict[str, pd.DataFrame], failures: dict[str, str]
) -> Callable[..., str]:
    """A function from the `figures` to the page. The rest is done now, while those are drawn."""
    colors, methods = category_colors(study.labels), methods_paragraph(study)
    return partial(
        template("report.html", colors).render,
        study=study,
        suspicions=suspicions(study),
        verdict=verdict(study),
        findings=main_findings(study),
        assays=assays(study),
        portraits=[_portrait(study, subtype, color) for subtype, color in colors.items()],
        methods=methods,
        references=references(methods),
        tables=tables,
        skipped=study.skipped | failures,
        characteristics=_without_repeats(tables.get("clinical_characteristics")),
        changes=_changes(tables["preprocessing"]),
        limits={
            "cells": MAX_CELLS,
            "patients": MAX_LISTED,
            "edges": FUSED_NEIGHBORS,
            "explained": MIN_EXPLAINED,
            "suspect_pvalue": MAX_SUSPECT_PVALUE,
        },
    )


def _portrait(study: Results, subtype: Hashable, color: str) -> dict[str, Any]:
    """What the first screen says of one subtype."""
    outcomes, sets = study.survival, []
    if study.enrichment is not None:
        own = study.enrichment.query(f"fdr < {SIGNIFICANT}")
        own = own[own["subtype"] == subtype].drop_duplicates("gene_set").head(2)
        sets = [
            f"{name} ({way})" for name, way in zip(own["gene_set"], own["direction"], strict=True)
        ]
    is_followed = outcomes is not None and subtype in outcomes.curves.medians.index
    return {
        "name": subtype,
        "color": color,
        "size": int(study.subtypes.sizes[subtype]),
        "median": median_text(outcomes, subtype) if outcomes and is_followed else None,
        "standing": _standings(outcomes).get(subtype),
        "high": marker_names(study, subtype, True),
        "low": marker_names(study, subtype, False, 2),
        "gene_sets": sets,
        "weaknesses": weaknesses(study, subtype),
    }


def _without_repeats(characteristics: pd.DataFrame | None) -> pd.DataFrame | None:
    """A characteristic is named on its first row only."""
    if characteristics is None:
        return None
    names = characteristics["characteristic"]
    return characteristics.assign(characteristic=names.mask(names.duplicated(), ""))


def _standings(outcomes: Outcomes | None) -> dict[Hashable, str]:
    if not (outcomes and outcomes.logrank and outcomes.logrank.pvalue < SIGNIFICANT):
        return {}
    return dict(zip(outcomes.risks.index[[0, -1]], ("worst", "best"), strict=True))


def _changes(record: pd.DataFrame) -> pd.DataFrame:
    """The preprocessing record, with a row for each kind of change."""
    rows = [
        (
            layer,
            action if axis == "table" else f"{counted(len(same), axis)} {action}",
            listed(_examples(same), 3),
        )
        for (layer, axis, action), same in record.groupby(["layer", "axis", "action"], sort=False)
    ]
    return pd.DataFrame(rows, columns=["layer", "change", "which"])


def _examples(changes: pd.DataFrame) -> list[str]:
    return [f"{name} ({why})" for name, why in zip(changes["name"], changes["reason"], strict=True)]
