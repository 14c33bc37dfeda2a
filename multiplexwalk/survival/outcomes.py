"""All the survival analyses of some subtypes, and what they say."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted
from multiplexwalk.display import Displayed
from multiplexwalk.runtime.steps import Steps
from multiplexwalk.survival.comparisons import logrank_table, pairwise_logrank, treatment_effects
from multiplexwalk.survival.curves import KaplanMeier, kaplan_meier
from multiplexwalk.survival.hazards import HazardRatios, hazard_ratios, treatment_interaction
from multiplexwalk.survival.rank_test import LogRank, logrank

SIGNIFICANT = 0.05
# A table holds tens of tests, so each gets fewer shuffles than the main one.
_TABLE_PERMUTATIONS = 5_000
_MAX_PAIRED_SUBTYPES = 15


@dataclass(frozen=True, repr=False, eq=False)
class Outcomes(Displayed):
    """The survival of subtypes, as `Study.survival`. What was not done is None.

    Attributes
    ----------
    curves
        Each subtype's Kaplan-Meier curve and median.
    logrank
        The log-rank test between all the subtypes.
    pairwise
        The table of `survival.pairwise_logrank`, where there are 3 to 15 subtypes.
    by_k
        The log-rank test for each number of clusters, corrected for looking at them all.
    hazards
        The Cox model, adjusted for the study's covariates.
    treatment, interaction
        The results of `survival.treatment_effects` and `survival.treatment_interaction`, if a
        treatment was named.
    time_unit
        The unit of the times, such as "months", if it is known.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> planted = mw.datasets.planted_groups(24, (5,), 2, separation=20)
    >>> survival = pd.DataFrame({"time": 12 * planted.labels, "event": 1})
    >>> outcomes = mw.run_study(mw.Cohort(planted.tables, survival), n_clusters=2).survival
    >>> sorted(outcomes.curves.medians["median"]), outcomes.logrank.pvalue < 0.001
    ([12.0, 24.0], True)
    """

    curves: KaplanMeier
    logrank: LogRank | None = None
    pairwise: pd.DataFrame | None = None
    by_k: pd.DataFrame | None = None
    hazards: HazardRatios | None = None
    treatment: pd.DataFrame | None = None
    interaction: HazardRatios | None = None
    time_unit: str | None = None

    @property
    def risks(self) -> pd.Series:
        """Each subtype's observed over expected events, the worst first. 1 is the cohort's risk."""
        if self.logrank is None:
            return pd.Series(dtype=float, name="risk")
        return relative_risks(self.logrank).dropna().sort_values(ascending=False)

    def summary(self) -> list[str]:
        """Put the findings into words.

        Returns
        -------
        list of str
            Whether survival differs, which subtype fares worst, and what qualifies that.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> acc = mw.datasets.load_acc()
        >>> print(mw.assign(acc, acc, acc.labels).survival.summary()[1])
        Subtype COC3 fares worst (median 1,355 days), and subtype COC1 best (median not reached).
        """
        if not (test := self.logrank):
            return []
        differs = test.pvalue < SIGNIFICANT
        missing = f"; {test.n_missing:,} without follow-up left out" if test.n_missing else ""
        sentences = [
            f"Survival {'differs' if differs else 'does not clearly differ'} between the groups "
            f"(log-rank {test.pvalue_text}; {counted(test.n_patients, 'patient')}, "
            f"{counted(test.n_events, 'event')}{missing})."
        ]
        if differs:
            worst, best = self.risks.index[[0, -1]]
            sentences.append(
                f"Subtype {worst} fares worst ({median_text(self, worst)}), and subtype {best} "
                f"best ({median_text(self, best)})."
            )
        if (cox := self.hazards) and len(cox.table) > cox.degrees_of_freedom:
            claim = "add" if cox.pvalue < SIGNIFICANT else "do not clearly add"
            sentences.append(
                f"The groups {claim} to the covariates (likelihood-ratio p = {cox.pvalue:.2g}; "
                f"C-index {cox.concordance:.2f}, and {cox.baseline_concordance:.2f} without them)."
            )
        if cox and (drift := cox.proportionality["pvalue"].iloc[-1]) < SIGNIFICANT:
            sentences.append(
                f"The hazards are not proportional (p = {drift:.2g}), so the hazard ratios are "
                "averages over time."
            )
        if interaction := self.interaction:
            claim = "differs" if interaction.pvalue < SIGNIFICANT else "does not clearly differ"
            sentences.append(
                f"The treatment's effect {claim} between the groups "
                f"(interaction p = {interaction.pvalue:.2g})."
            )
        return sentences

    def _headline(self) -> str:
        return (self.logrank or self.curves)._headline()

    def _overview(self) -> pd.DataFrame:
        return self.curves.medians


def relative_risks(test: LogRank) -> pd.Series:
    """Each group's observed over expected events."""
    return (test.groups["observed"] / test.groups["expected"]).rename("risk")


def median_text(outcomes: Outcomes, subtype: Hashable) -> str:
    if np.isnan(median := outcomes.curves.medians.loc[subtype, "median"]):
        return "median not reached"
    shown = f"{median:,.0f}" if median >= 100 else f"{median:.3g}"
    return f"median {shown} {outcomes.time_unit or ''}".strip()


def study_outcomes(
    table: pd.DataFrame,
    labels: pd.Series,
    steps: Steps,
    *,
    labels_by_k: pd.DataFrame | None = None,
    covariates: pd.DataFrame | None = None,
    strata: pd.DataFrame | None = None,
    treatment: pd.Series | None = None,
    reference: Hashable = None,
    n_jobs: int | None,
) -> Outcomes | None:
    time, event = table["time"], table["event"]
    curves = None
    with steps.attempt("Survival analysis", requested=True):
        curves = kaplan_meier(time, event, labels)
    if curves is None:  # the samples that were clustered have no events
        return None
    found: dict[str, Any] = {"time_unit": table.attrs.get("time_unit")}
    limit = min(_TABLE_PERMUTATIONS, 1_000 + 10**7 // len(labels))
    brief: dict[str, Any] = {"strata": strata, "max_permutations": limit, "n_jobs": n_jobs}
    with steps.attempt("Log-rank test", requested=strata is not None):
        found["logrank"] = logrank(time, event, labels, strata=strata, n_jobs=n_jobs)
    if len(curves.medians) > _MAX_PAIRED_SUBTYPES:
        steps.skipped["Pairwise tests"] = "there are too many pairs; see pairwise_logrank."
    elif len(curves.medians) > 2 and "logrank" in found:
        found["pairwise"] = pairwise_logrank(time, event, labels, **brief)
    if labels_by_k is not None and (strata is None or "logrank" in found):
        found["by_k"] = logrank_table(time, event, labels_by_k, **brief).rename_axis("k")
    with steps.attempt("Hazard ratios", requested=covariates is not None or reference is not None):
        found["hazards"] = hazard_ratios(
            time, event, labels, covariates, strata=strata, reference=reference
        )
    if treatment is not None:
        with steps.attempt("Treatment comparison", requested=True):
            found["treatment"] = treatment_effects(time, event, labels, treatment, **brief)
    if "treatment" in found:
        with steps.attempt("Treatment interaction"):
            found["interaction"] = treatment_interaction(
                time, event, labels, treatment, covariates, strata=strata
            )
    return Outcomes(curves, **found)
