"""Survival of subtypes: log-rank tests, Kaplan-Meier curves and hazard ratios.

Every function takes `time`, `event` and `groups`. Series are matched by index, and anything else
by position. Patients without follow-up are left out and counted.
"""

from multiplexwalk.survival.comparisons import (
    correct_pvalues,
    logrank_table,
    pairwise_logrank,
    treatment_effects,
)
from multiplexwalk.survival.curves import KaplanMeier, kaplan_meier
from multiplexwalk.survival.hazards import HazardRatios, hazard_ratios, treatment_interaction
from multiplexwalk.survival.rank_test import LogRank, logrank

__all__ = [
    "HazardRatios",
    "KaplanMeier",
    "LogRank",
    "correct_pvalues",
    "hazard_ratios",
    "kaplan_meier",
    "logrank",
    "logrank_table",
    "pairwise_logrank",
    "treatment_effects",
    "treatment_interaction",
]
