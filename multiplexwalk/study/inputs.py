"""A study's inputs, checked before the long work starts."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from multiplexwalk.checks import counted, preview, require_unique
from multiplexwalk.errors import InputError
from multiplexwalk.names import as_list, is_among
from multiplexwalk.omics.cohort import Cohort, all_samples
from multiplexwalk.omics.labels import Labels, matched, named_labels
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.subtypes.clinical import clinical_column
from multiplexwalk.subtypes.grouping import grouping_of
from multiplexwalk.survival.follow_up import require_survival


class StudyDesign(NamedTuple):
    """What the subtypes are to be set against, besides the cohort's own tables."""

    known: pd.Series | None
    covariates: pd.DataFrame | None
    treatment: pd.Series | None
    gene_sets: Mapping[str, Iterable[Hashable]] | None
    strata: pd.DataFrame | None
    reference: Hashable

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "known": None if self.known is None else self.known.name,
            "covariates": [] if self.covariates is None else self.covariates.columns.tolist(),
            "treatment": None if self.treatment is None else self.treatment.name,
            "strata": [] if self.strata is None else self.strata.columns.tolist(),
            "reference": self.reference,
            "n_gene_sets": len(self.gene_sets or ()),
        }


def require_matching(cohort: Cohort, samples: pd.Index) -> None:
    """Require survival and clinical tables that can be used with these samples."""
    if cohort.survival is not None:
        require_survival(cohort.survival, samples)
    if cohort.clinical is not None:
        matched(cohort.clinical, samples, "clinical table")
        require_unique(cohort.clinical.columns, "the names of the clinical columns")


def study_design(
    cohort: Cohort,
    samples: pd.Index,
    known: str | pd.Series | None,
    covariates: Sequence[str],
    treatment: str | None,
    gene_sets: Mapping[str, Iterable[Hashable]] | None,
    strata: Sequence[str],
    reference: Hashable,
    evidence: bool,
) -> StudyDesign:
    def columns(names: Sequence[str], role: str) -> pd.DataFrame | None:
        found = [clinical_column(cohort, name, role) for name in dict.fromkeys(as_list(names))]
        return pd.concat(found, axis=1) if found else None

    asked = StudyDesign(
        clinical_column(cohort, known, "column of known subtypes")
        if isinstance(known, str)
        else known,
        columns(covariates, "covariate"),
        None if treatment is None else clinical_column(cohort, treatment, "treatment column"),
        gene_sets,
        columns(strata, "stratum"),
        reference,
    )
    if not evidence:
        if any(given is not None for given in asked):
            raise InputError(
                "known subtypes, covariates, strata, a reference, a treatment and gene sets have "
                "no use in a run that stops at the subtypes. Leave them out, or run the whole "
                "study."
            )
        return asked
    of_survival = asked.covariates, asked.treatment, asked.strata, asked.reference
    if cohort.survival is None and any(given is not None for given in of_survival):
        raise InputError(
            "strata, a reference, covariates and a treatment need a survival table. Give one."
        )
    if asked.known is None:
        return asked._replace(known=cohort.labels)
    labels = named_labels(asked.known, "known subtypes", samples)
    matched(labels, samples, "column of known subtypes")
    return asked._replace(known=labels)


def with_time_unit(cohort: Cohort, time_unit: str | None) -> Cohort:
    if time_unit is None:
        return cohort
    if cohort.survival is None:
        raise InputError("time_unit is that of a survival table. Give one.")
    survival = cohort.survival.copy()
    survival.attrs["time_unit"] = str(time_unit)
    return replace(cohort, survival=survival)


def own_labels(
    cohort: Cohort, tables: dict[str, FeatureMatrix], labels: str | Labels
) -> tuple[dict[str, FeatureMatrix], pd.Series]:
    """The tables of the samples that have one of the user's labels, and those."""
    labels = (
        clinical_column(cohort, labels, "column of labels") if isinstance(labels, str) else labels
    )
    samples = all_samples(tables)
    grouping = grouping_of(labels, samples)
    if len(unlabelled := samples.difference(grouping.samples, sort=False)):
        warn(
            f"left out {counted(len(unlabelled), 'sample')} without a label: {preview(unlabelled)}."
        )
        tables = {
            name: own.take(is_among(own.samples, grouping.samples)) for name, own in tables.items()
        }
    names = pd.Series(grouping.names).convert_dtypes().to_numpy(object)
    return tables, pd.Series(names[grouping.codes].tolist(), grouping.samples, name="subtype")
