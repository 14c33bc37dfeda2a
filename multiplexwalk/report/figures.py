"""Which figures a study has, and their sizes."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import pandas as pd

from multiplexwalk import plot
from multiplexwalk.omics.cohort import named_tables
from multiplexwalk.omics.labels import in_order
from multiplexwalk.report.drawing import Figures, panels, single
from multiplexwalk.report.results import Results
from multiplexwalk.survival import HazardRatios
from multiplexwalk.survival.outcomes import Outcomes
from multiplexwalk.view.style import category_colors

if TYPE_CHECKING:
    from matplotlib.figure import Figure


MAX_CLINICAL_PANELS = 6
_MAX_TRACKS = 3
_MAX_SUBTYPE_PANELS = 12
# No arm of a treatment may look like a subtype.
_ARM_COLORS = (
    "#555555",
    "#B2182B",
    "#6A51A3",
    "#8C6D31",
    "#000000",
    "#F768A1",
    "#00441B",
    "#AAAAAA",
)


def study_figures(study: Results) -> Figures:
    outcomes, colors = study.survival, category_colors(study.labels)
    return {name: partial(draw, study) for name, draw in _FIGURES.items()} | (
        survival_figures(outcomes, study.cohort.survival, study.labels, colors)
    )


def survival_figures(
    outcomes: Outcomes | None, table: pd.DataFrame | None, labels: pd.Series, colors: dict[Any, str]
) -> dict[str, Callable[[], "Figure | None"]]:
    if table is None or outcomes is None:
        return {}
    size, data = (
        (7.5, 4 + len(outcomes.curves.medians) / 6),
        (table["time"], table["event"], labels),
    )
    return {
        "kaplan_meier": partial(
            single, size, plot.kaplan_meier, *data, test=outcomes.logrank or False, colors=colors
        ),
        "forest": partial(_forest, outcomes.hazards),
        "treatment_forest": partial(_forest, outcomes.interaction),
    }


def _forest(model: HazardRatios | None) -> "Figure | None":
    if model is None or model.table["hazard_ratio"].isna().all():
        return None
    return single((8, 1.1 + 0.26 * len(model.table)), plot.forest, model)


def _similarity(study: Results) -> "Figure":
    networks = [*study.multiplex.items(), ("Fused network", study.fused)]
    figure, axes = panels(len(networks), (2.5, 3.2), per_row=4)
    for ax, (name, layer) in zip(axes, networks, strict=True):
        plot.similarity(layer, study.labels, title=name, colorbar=False, ax=ax)
    return figure


def _pca(study: Results) -> "Figure":
    return single((7, 4.4), plot.pca, study.fused, study.labels)


def _cluster_number(study: Results) -> "Figure | None":
    if study.vote is None:
        return None
    return single((6, 3.3), plot.cluster_number, study.vote, chosen=study.subtypes.n_clusters)


def _consensus(study: Results) -> "Figure | None":
    if study.stability is None or study.stability.resamples.empty:
        return None
    return single((5.2, 4.6), plot.consensus, study.stability, study.labels)


def _cluster_flow(study: Results) -> "Figure | None":
    splits = study.subtypes.splits
    if splits.shape[1] < 2:
        return None
    size = (min(9.6, 2 + 1.1 * splits.shape[1]), 2.6 + 0.15 * splits.columns.max())
    return single(size, plot.cluster_flow, study.subtypes)


def _layer_support(study: Results) -> "Figure | None":
    if study.support is None:
        return None
    width = min(9.6, 3.5 + 0.2 * study.support.subtypes.size)
    return single((width, 3), plot.layer_support, study.support)


def _treatment(study: Results) -> "Figure | None":
    table, clinical = study.cohort.survival, study.cohort.clinical
    effects = study.survival.treatment if study.survival else None
    if table is None or clinical is None or effects is None:
        return None
    tested = effects.dropna(subset="pvalue").head(_MAX_SUBTYPE_PANELS)
    if tested.empty:
        return None
    arms = clinical[study.settings["treatment"]].dropna()
    names = in_order(arms)[1]
    colors = dict(zip(names, cycle(_ARM_COLORS)))
    figure, axes = panels(len(tested), (5, 3.4 + len(names) / 6), per_row=2)
    for ax, (subtype, fdr) in zip(axes, tested["fdr"].items(), strict=True):
        members = arms[study.labels.reindex(arms.index).isin([subtype])]
        options: dict[str, Any] = {"test": False, "colors": colors, "group_label": None}
        plot.kaplan_meier(table["time"], table["event"], members, ax=ax, **options)
        ax.set_title(f"Subtype {subtype}: FDR {fdr:.2g}", loc="left", fontsize="medium")
    return figure


def _clinical(study: Results) -> "Figure | None":
    if study.clinical is None or study.cohort.clinical is None:
        return None
    columns = study.clinical.dropna(subset="pvalue").index[:MAX_CLINICAL_PANELS]
    if columns.empty:
        return None
    figure, axes = panels(len(columns), (5, 2.9), per_row=2)
    for ax, column in zip(axes, columns, strict=True):
        plot.clinical(study.cohort.clinical[column], study.labels, ax=ax)
    return figure


def _markers(study: Results) -> "Figure | None":
    if study.differential is None or study.markers is None:
        return None
    count = min(max(30, 4 * study.subtypes.n_clusters), 60, len(study.markers))
    tables = study.marker_tables or study.cohort.tables
    size = (9.6, 0.9 + 0.165 * max(8, count))
    return single(size, plot.markers, tables, study.labels, study.differential, n_features=count)


def _multiomics(study: Results) -> "Figure | None":
    if study.differential is None:
        return None
    tracks = None
    if study.clinical is not None and study.cohort.clinical is not None:
        tracks = study.cohort.clinical[study.clinical.dropna(subset="pvalue").index[:_MAX_TRACKS]]
    tables = study.marker_tables or study.cohort.tables
    size = (9.6, min(max(2 + 1.1 * len(tables), 4.4), 14))
    return single(size, plot.multiomics, tables, study.labels, study.differential, clinical=tracks)


def _oncoprint(study: Results) -> "Figure | None":
    binary = [name for name, own in study.multiplex.items() if own.info["data_type"] == "binary"]
    if study.differential is None or not binary:
        return None
    tables = named_tables({name: study.cohort.tables[name] for name in binary[:_MAX_TRACKS]})
    n_rows = min(20, max(table.shape[1] for table in tables.values()))
    figure, axes = panels(len(tables), (9.6, 0.9 + 0.18 * max(n_rows, 6)))
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        plot.oncoprint(table, study.labels, title=name, ax=ax)
    return figure


def _enrichment(study: Results) -> "Figure | None":
    if study.enrichment is None or study.enrichment.empty:
        return None
    size = (9, 1 + 0.2 * min(15, len(study.enrichment)))
    return single(size, plot.enrichment, study.enrichment, colors=category_colors(study.labels))


# The slowest come first, so that no process is left with a long one at the end.
_FIGURES: dict[str, Callable[[Results], "Figure | None"]] = {
    "clinical": _clinical,
    "treatment": _treatment,
    "markers": _markers,
    "multiomics": _multiomics,
    "similarity": _similarity,
    "pca": _pca,
    "cluster_number": _cluster_number,
    "consensus": _consensus,
    "cluster_flow": _cluster_flow,
    "layer_support": _layer_support,
    "oncoprint": _oncoprint,
    "enrichment": _enrichment,
}
