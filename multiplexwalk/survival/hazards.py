"""Hazard ratios between groups, adjusted for covariates, from Cox's model."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from multiplexwalk.checks import counted, preview
from multiplexwalk.display import Displayed
from multiplexwalk.errors import ConvergenceError, InputError
from multiplexwalk.omics.labels import Column, Labels
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.survival.comparisons import treatment_arms
from multiplexwalk.survival.concordance import concordance
from multiplexwalk.survival.cox import Cox, Fit, likelihood_ratio
from multiplexwalk.survival.curves import normal_quantile, pooled_survival
from multiplexwalk.survival.follow_up import FollowUp, Strata, as_series, follow_up
from multiplexwalk.survival.terms import (
    Term,
    chosen_reference,
    covariate_terms,
    design_of,
    subtype_terms,
    with_covariates,
)


@dataclass(frozen=True, repr=False, eq=False)
class HazardRatios(Displayed):
    """A Cox model, from `hazard_ratios` or `treatment_interaction`.

    Attributes
    ----------
    table
        A row for each term, where `against` names what it is compared with. The other columns are
        `coefficient`, `standard_error`, `hazard_ratio`, its `lower` and `upper` bounds, and
        `pvalue`. A ratio above 1 means earlier events.
    n_patients, n_events
        The numbers of patients with complete data, and of their events.
    n_missing
        The number of patients who lack follow-up, a stratum or a covariate, and were left out.
    statistic, degrees_of_freedom, pvalue
        The likelihood-ratio test of whether the groups add anything to the covariates; or, from
        `treatment_interaction`, of whether the treatment's effect differs between the groups.
    concordance
        Harrell's C-index of the model: 0.5 by chance, and 1 if it orders all events rightly.
    baseline_concordance
        The same for the model that the test compares it with.
    proportionality
        For each variable and for "all", the `statistic`, `degrees_of_freedom` and `pvalue` of a
        test that its hazard ratios stay the same over time. Below 0.05, they are only averages.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> time, event = [1, 2, 3, 6, 4, 5, 7, None], [1, 1, 1, 1, 1, 0, 1, 0]
    >>> model = mw.survival.hazard_ratios(time, event, list("aaaabbbb"))
    >>> model.table["against"].to_dict()
    {'subtype b': 'subtype a'}
    >>> model.n_patients, model.n_events, model.n_missing
    (7, 6, 1)
    """

    table: pd.DataFrame
    n_patients: int
    n_events: int
    n_missing: int
    statistic: float
    degrees_of_freedom: int
    pvalue: float
    concordance: float
    baseline_concordance: float
    proportionality: pd.DataFrame

    def _headline(self) -> str:
        missing = f", {self.n_missing:,} with missing values left out" if self.n_missing else ""
        return (
            f"{counted(len(self.table), 'term')}, {counted(self.n_patients, 'patient')}, "
            f"{counted(self.n_events, 'event')}{missing}; likelihood-ratio p = {self.pvalue:.2g}, "
            f"C-index {self.concordance:.2f}"
        )

    def _overview(self) -> pd.DataFrame:
        return self.table


@working("Cox model")
def hazard_ratios(
    time: Column,
    event: Column,
    groups: Labels,
    covariates: pd.DataFrame | pd.Series | None = None,
    *,
    strata: Strata = None,
    reference: Hashable = None,
    confidence: float = 0.95,
) -> HazardRatios:
    """Estimate each group's hazard against that of a reference group, by Cox's model.

    Tied times follow Efron. A group or level without events has no finite ratio, so its row is
    empty. The result also tests the groups as a whole, and whether the hazards are proportional.

    Parameters
    ----------
    time, event, groups
        As in `logrank`.
    covariates
        Columns to adjust for, indexed by sample; None adjusts for nothing. A column of numbers
        gives a ratio per unit, and any other a ratio for each level against its commonest. Patients
        who lack a value are left out.
    strata
        As in `logrank`. Each stratum has a baseline hazard of its own.
    reference
        The group that the others are compared with. None is the first that has an event.
    confidence
        The level of the intervals.

    Returns
    -------
    HazardRatios
        A `table` with a row for each other group, and for each covariate or level of one.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> acc = mw.datasets.load_acc()
    >>> time, event = acc.survival["time"], acc.survival["event"]
    >>> stage = acc.clinical["pathologic_stage"].dropna()
    >>> groups = stage.eq("stage iv").map({False: "local", True: "spread"})
    >>> model = mw.survival.hazard_ratios(time, event, groups, acc.clinical["years_to_birth"])
    >>> model.table["hazard_ratio"].round(1).to_dict()
    {'subtype spread': 6.8, 'years_to_birth': 1.0}
    """
    followed = follow_up(time, event, groups, strata)
    patients, known = with_covariates(followed, covariates)
    tested = subtype_terms(patients, reference)
    adjusting = covariate_terms(known, patients.event)
    terms = tested + adjusting
    cox = _checked_model(patients, terms)
    fit = cox.fit()
    names = pd.Index([term.name for term in terms])
    is_eventless = np.array([_is_eventless(term.values, patients.event) for term in terms])
    if is_eventless.any():
        warn(f"no hazard ratio for {preview(names[is_eventless])}, whose patients have no events.")
    if (runaway := ~fit.is_finite & ~is_eventless).any():
        raise ConvergenceError(
            f"the Cox model has no finite estimate for {preview(names[runaway])}: the events are "
            "too few, or a term orders them perfectly. Use fewer covariates or merge rare levels."
        )
    return _result(followed, patients, cox, fit, terms, adjusting, confidence)


@working("Cox model")
def treatment_interaction(
    time: Column,
    event: Column,
    groups: Labels,
    treatment: Column,
    covariates: pd.DataFrame | pd.Series | None = None,
    *,
    strata: Strata = None,
    control: Hashable = None,
    confidence: float = 0.95,
) -> HazardRatios:
    """Test whether a treatment's effect differs between groups, by Cox's model.

    A model with an effect in each group is compared with one that has a single effect.

    Parameters
    ----------
    time, event, groups, strata
        As in `logrank`.
    treatment
        Each patient's arm, as in `treatment_effects`.
    covariates, confidence
        As in `hazard_ratios`.
    control
        The arm that the others are compared with. None is the first in sorted order, such as "no".

    Returns
    -------
    HazardRatios
        The `pvalue` of the interaction, and a `table` with each arm's ratio within each group. A
        row is empty where an arm has no patients or no events.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> time, groups = [1, 2, 5, 3, 6, 8] + [3, 6, 8, 1, 2, 5], list("aaaaaabbbbbb")
    >>> treated = (["no"] * 3 + ["yes"] * 3) * 2
    >>> model = mw.survival.treatment_interaction(time, [1] * 12, groups, treated)
    >>> model.table["hazard_ratio"].round(1).to_dict(), round(model.pvalue, 2)
    ({'yes in subtype a': 0.2, 'yes in subtype b': 6.2}, 0.02)
    """
    followed = follow_up(time, event, groups, strata)
    codes, arms = treatment_arms(as_series(time=time, treatment=treatment)[1], followed.samples)
    patients, known = with_covariates(followed.where(codes >= 0), covariates)
    arm = arms[codes[followed.samples.get_indexer(patients.samples)]]
    control = chosen_reference(control, arms[arms.isin(arm[patients.event])])
    shared = subtype_terms(patients, None) + covariate_terms(known, patients.event)
    _checked_model(patients, shared)
    within = [
        Term(
            f"{name} in subtype {group}",
            str(control),
            "treatment",
            (arm == name) & (patients.codes == code),
        )
        for code, group in enumerate(patients.groups)
        for name in arms.drop(control)
    ]
    overall = [
        Term(str(name), str(control), "treatment", arm == name) for name in arms.drop(control)
    ]
    cox = Cox(patients, design_of(within + shared, len(arm)))
    model = _result(
        followed, patients, cox, cox.fit(), within + shared, overall + shared, confidence
    )
    if not model.degrees_of_freedom:
        raise InputError("fewer than two groups have several arms, so there is nothing to compare.")
    return replace(model, table=model.table.iloc[: len(within)])


def _checked_model(patients: FollowUp, terms: list[Term]) -> Cox:
    names = pd.Index([term.name for term in terms])
    if not names.is_unique:
        clash = preview(names[names.duplicated()])
        raise InputError(f"two terms would be called {clash}. Rename the covariate.")
    cox = Cox(patients, design_of(terms, len(patients.time)))
    is_eventless = np.array([_is_eventless(term.values, patients.event) for term in terms])
    if (is_redundant := cox.redundant_terms() & ~is_eventless).any():
        raise InputError(
            f"{preview(names[is_redundant])} adds nothing to the subtypes, the strata and the "
            "other covariates, so the hazard ratios cannot be told apart. Leave that covariate out."
        )
    return cox


def _is_eventless(term: np.ndarray, event: np.ndarray) -> bool:
    return term.dtype == bool and not event[term].any()


def _result(
    followed: FollowUp,
    patients: FollowUp,
    cox: Cox,
    fit: Fit,
    terms: list[Term],
    null_terms: list[Term],
    confidence: float,
) -> HazardRatios:
    z, n = normal_quantile(confidence), len(patients.time)
    coefficient, error = np.where(fit.is_finite, [fit.coefficients, fit.errors], np.nan)
    with np.errstate(over="ignore"):  # a covariate in tiny units
        ratio, lower, upper = np.exp(coefficient + np.outer([0, -z, z], error))
    table = pd.DataFrame(
        {
            "against": [term.against for term in terms],
            "coefficient": coefficient,
            "standard_error": error,
            "hazard_ratio": ratio,
            "lower": lower,
            "upper": upper,
            "pvalue": 2 * ndtr(-abs(coefficient / error)),
        },
        pd.Index([term.name for term in terms], name="term"),
    )
    null = Cox(patients, design_of(null_terms, n)).fit()
    statistic, freedom = likelihood_ratio(fit, null)
    return HazardRatios(
        table,
        n_patients=n,
        n_events=int(patients.event.sum()),
        n_missing=followed.n_missing + len(followed.time) - n,
        statistic=statistic,
        degrees_of_freedom=freedom,
        pvalue=float(chdtrc(freedom, statistic)) if freedom else 1.0,
        concordance=concordance(patients, design_of(terms, n) @ fit.coefficients),
        baseline_concordance=concordance(patients, design_of(null_terms, n) @ null.coefficients),
        proportionality=_proportionality(patients, cox, fit, terms),
    )


def _proportionality(patients: FollowUp, cox: Cox, fit: Fit, terms: list[Term]) -> pd.DataFrame:
    """Grambsch and Therneau's score test, with time on the scale of the Kaplan-Meier curve."""
    score, covariance = cox.drift(fit, 1 - pooled_survival(patients))
    variables = np.array([term.variable for term in terms])[fit.is_finite]
    parts = [(name, variables == name) for name in dict.fromkeys(variables.tolist())]
    rows = {}
    for name, own in [*parts, ("all", np.ones(len(variables), dtype=bool))]:
        statistic = score[own] @ np.linalg.pinv(covariance[np.ix_(own, own)]) @ score[own]
        rows[name] = statistic, own.sum(), chdtrc(own.sum(), max(statistic, 0))
    columns = ["statistic", "degrees_of_freedom", "pvalue"]
    return pd.DataFrame(rows.values(), pd.Index(list(rows), name="variable"), columns)
