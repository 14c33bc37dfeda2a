"""The columns of a Cox model, from the patients' groups and covariates."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from multiplexwalk.checks import preview, quoted, require_unique
from multiplexwalk.errors import InputError
from multiplexwalk.omics.labels import in_order, matched
from multiplexwalk.survival.follow_up import FollowUp

_MAX_LEVELS = 20


class Term(NamedTuple):
    """A column of the model, boolean for a level, with the variable that it belongs to."""

    name: str
    against: str
    variable: str
    values: np.ndarray


def design_of(terms: list[Term], n_patients: int) -> np.ndarray:
    return np.array([term.values for term in terms], dtype=float).reshape(-1, n_patients).T


def with_covariates(
    followed: FollowUp, covariates: pd.DataFrame | pd.Series | None
) -> tuple[FollowUp, pd.DataFrame]:
    """The patients who have every covariate, and those."""
    if covariates is None:
        return followed, pd.DataFrame(index=followed.samples)
    table = matched(
        pd.DataFrame(covariates), followed.samples, "table of covariates"
    ).infer_objects()
    require_unique(table.columns, "the names of the covariates")
    for name, column in table.select_dtypes("number").items():
        if np.isinf(column).any():
            raise InputError(f"the covariate {quoted(name)} has infinite values. Correct them.")
    is_complete = table.notna().all(axis=1).to_numpy()
    if not followed.event[is_complete].any():
        raise InputError("no patient with an event has every covariate. Use fewer covariates.")
    return followed.where(is_complete), table[is_complete]


def subtype_terms(patients: FollowUp, reference: Hashable) -> list[Term]:
    reference = chosen_reference(reference, patients.groups[patients.count(patients.event) > 0])
    if len(patients.groups) < 2:
        raise InputError(f"hazard ratios need at least two groups; found only {quoted(reference)}.")
    return _levels("subtype", "subtype ", patients.codes, patients.groups, reference)


def chosen_reference(reference: Hashable, with_events: pd.Index) -> Hashable:
    """By default the first. One from a command line is text, whatever the groups are."""
    by_text = {str(name): name for name in with_events.tolist()}
    if reference is not None and str(reference) not in by_text:
        raise InputError(
            f"reference must be a group with events, one of {preview(with_events, 20)}; "
            f"found {quoted(reference)}."
        )
    return with_events[0] if reference is None else by_text[str(reference)]


def covariate_terms(covariates: pd.DataFrame, event: np.ndarray) -> list[Term]:
    terms = []
    for name, column in covariates.items():
        codes, levels = in_order(column)
        if len(levels) < 2:
            raise InputError(f"the covariate {quoted(name)} has one value only. Leave it out.")
        # The test of proportional hazards has rows of its own under these names.
        variable = f"{name} (covariate)" if name in ("subtype", "all") else str(name)
        if column.dtype.kind in "iuf":
            terms.append(Term(str(name), "one unit less", variable, column.to_numpy(float)))
            continue
        if len(levels) > _MAX_LEVELS:
            raise InputError(
                f"the covariate {quoted(name)} is not numeric and has {len(levels):,} values, such "
                f"as {preview(levels[::-1], 3)}. Make it numeric, or merge them to "
                f"{_MAX_LEVELS} at most."
            )
        commonest = levels[np.argmax(np.bincount(codes) * (np.bincount(codes, event) > 0))]
        terms += _levels(variable, f"{name}: ", codes, levels, commonest)
    return terms


def _levels(
    variable: str, prefix: str, codes: np.ndarray, levels: pd.Index, baseline: Hashable
) -> list[Term]:
    return [
        Term(f"{prefix}{level}", f"{prefix}{baseline}", variable, codes == code)
        for code, level in enumerate(levels)
        if level != baseline
    ]
