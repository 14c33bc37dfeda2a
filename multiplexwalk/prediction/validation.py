"""How a placement bears out, against the new patients' known labels and survival."""

from dataclasses import replace

import pandas as pd

from multiplexwalk.omics.labels import Labels, named_labels
from multiplexwalk.prediction.result import Assignment
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.steps import Steps
from multiplexwalk.subtypes.clinical import compare_labels
from multiplexwalk.survival.concordance import concordance
from multiplexwalk.survival.follow_up import follow_up, require_survival
from multiplexwalk.survival.outcomes import study_outcomes


def validated(
    placed: Assignment,
    risks: pd.Series | None,
    survival: pd.DataFrame | None,
    known: Labels | None,
    n_jobs: int | None,
) -> Assignment:
    labels, steps = placed.labels.dropna(), Steps(None)
    if labels.empty:
        if known is not None or survival is not None:
            warn("no patient was placed, so there is nothing to validate.")
        return placed
    if known is not None:
        known = named_labels(known, "known labels", placed.labels.index)
        with steps.attempt("Comparison with known labels", requested=True):
            placed = replace(placed, known=compare_labels(labels, known))
    if survival is not None:
        with steps.attempt("Survival analysis", requested=True):
            require_survival(survival, labels.index)
            placed = replace(
                placed, survival=study_outcomes(survival, labels, steps, n_jobs=n_jobs)
            )
    if survival is not None and placed.survival and risks is not None:
        patients = follow_up(survival["time"], survival["event"], labels)
        own = risks.reindex(patients.groups).fillna(1).to_numpy()
        placed = replace(placed, concordance=concordance(patients, own[patients.codes]))
    return placed
