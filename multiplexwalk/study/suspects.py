"""Whether the way the samples were measured could explain the subtypes."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from multiplexwalk.numerics.partitions import cross_table
from multiplexwalk.omics.labels import in_order
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.report.results import MAX_SUSPECT_PVALUE, MIN_EXPLAINED, Results
from multiplexwalk.runtime.progress import working
from multiplexwalk.study.nuisances import Nuisances
from multiplexwalk.study.technical import log_depths, missingness
from multiplexwalk.subtypes.clinical import ClinicalColumn, association
from multiplexwalk.subtypes.resampling import Stability
from multiplexwalk.survival import correct_pvalues

_COLUMNS = ["subtype", "kind", "name", "samples", "explained", "pvalue"]
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TECHNICAL = re.compile(r"\b(batch(es)?|plates?|(?<!germinal )cent(er|re)s?)(id)?\b")
# Sites in the body go by too many names to list, so a site must stand alone or be of these sorts.
_SITE = re.compile(
    r"^sites? ?(id|code|name|no|number)?$"
    r"|\b(source|study|trial|clinic|hospital|recruit|enrol|collect|sequenc|process|lab)\w* sites?\b"
)


class _Factor(NamedTuple):
    """`kind` is "depth", "missingness" or "presence", of the layer `name`; or "batch"."""

    kind: str
    name: Hashable
    values: pd.Series


def names_a_batch(column: Hashable) -> bool:
    """Whether a clinical column's name says batch, plate, centre, or a site that is no organ."""
    words = " ".join(_WORDS.findall(str(column))).lower()
    return bool(_TECHNICAL.search(words) or _SITE.search(words))


@working("Testing for artefacts")
def artefact_tests(
    study: Results, tables: dict[str, FeatureMatrix], nuisances: Nuisances
) -> pd.DataFrame:
    """A row for each technical factor and subtype, and for the subtypes together, as "all"."""
    labels = study.labels
    factors = _factors(study, tables, nuisances) if study.subtypes.n_clusters > 1 else ()
    rows = [row for factor in factors for row in _tests(factor, labels)]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"explained": float, "pvalue": float})
    table = table.dropna(subset=["explained", "pvalue"])
    table["corrected_pvalue"] = correct_pvalues(table["pvalue"]) if len(table) else np.nan
    is_clear = table["corrected_pvalue"] <= MAX_SUSPECT_PVALUE
    table["suspect"] = is_clear & (table["explained"] >= MIN_EXPLAINED)
    return table.sort_values(["suspect", "explained"], ascending=False, ignore_index=True)


def overruled(stability: Stability, suspects: pd.DataFrame) -> Stability:
    """An artefact comes back under resampling as well as any subtype does."""
    if suspects.empty or not stability.stable:
        return stability
    verdict = (
        f"No stable subtypes: the {len(stability.by_subtype)} groups come back under resampling, "
        "but so would an artefact, and they are suspect."
    )
    return replace(stability, stable=False, verdict=verdict)


def _factors(
    study: Results, tables: dict[str, FeatureMatrix], nuisances: Nuisances
) -> Iterator[_Factor]:
    presence = study.multiplex.presence
    for name, layer in study.multiplex.items():
        table = tables[name]
        if (depths := log_depths(table, layer.info["data_type"])) is not None:
            yield _Factor("depth", name, depths[layer.nodes])
        yield _Factor("missingness", name, missingness(table)[layer.nodes])
        yield _Factor("presence", name, presence[name])
    given = list(nuisances.batches)
    yield from (_Factor("batch", column.name, column) for column in given)
    if study.cohort.clinical is not None:
        for label, column in study.cohort.clinical.items():
            if names_a_batch(label) and all(label != one.name for one in given):
                yield _Factor("batch", label, column)


def _tests(factor: _Factor, labels: pd.Series) -> Iterator[dict[str, Any]]:
    values = factor.values.reindex(labels.index).dropna()
    groups, subtypes = in_order(labels[values.index])
    if len(subtypes) < 2 or values.nunique() < 2:
        return
    is_number = factor.kind in ("depth", "missingness")
    if not is_number and values.is_unique:  # ids
        return
    if is_number:
        # In steps, as a straight line explains little of a small subtype at one extreme.
        values = np.ceil(values.rank() / np.sqrt(len(values)))
    codes, levels = pd.factorize(values, sort=is_number)
    counts = cross_table(groups, codes)
    column = ClinicalColumn("ordered" if is_number else "category", codes, levels)

    def row(subtype: Hashable, explained: float, split: np.ndarray) -> dict[str, Any]:
        pvalue = association(column, split.astype(int))["pvalue"]
        found = (subtype, factor.kind, factor.name, len(codes), explained, pvalue)
        return dict(zip(_COLUMNS, found, strict=True))

    # Together the subtypes must explain the factor; alone, a subtype must be explained by it.
    scores = np.unique(values.to_numpy()) if is_number else None
    yield row("all", _explained(counts, scores), groups)
    for code, subtype in enumerate(subtypes):
        inside_outside = np.column_stack([counts[code], counts.sum(axis=0) - counts[code]])
        yield row(subtype, _explained(inside_outside), groups == code)


def _explained(counts: np.ndarray, scores: np.ndarray | None = None) -> float:
    """The share of the columns' variance that the rows explain beyond chance: an adjusted R².

    The columns are numbers with these `scores`, or else categories, each a variable of 0 and 1.
    """
    counts = counts.astype(float)
    n, sizes = counts.sum(), counts.sum(axis=1)
    if n == len(sizes):  # a subtype for each sample
        return np.nan
    sums = counts if scores is None else counts @ scores[:, None]
    squares = n if scores is None else counts.sum(axis=0) @ scores**2
    within = squares - (sums**2).sum(axis=1) @ (1 / sizes)
    total = squares - (sums.sum(axis=0) ** 2).sum() / n
    return max(0.0, 1 - (within / (n - len(sizes))) / (total / (n - 1)))
