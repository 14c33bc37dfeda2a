"""Where new patients were placed, and how that bears out."""

from dataclasses import dataclass

import pandas as pd

from multiplexwalk.checks import counted, preview
from multiplexwalk.display import Displayed
from multiplexwalk.subtypes.clinical import LabelAgreement
from multiplexwalk.survival.outcomes import Outcomes


@dataclass(frozen=True, repr=False, eq=False)
class Assignment(Displayed):
    """The subtypes in which `SubtypeModel.predict` or `assign` placed new patients.

    Attributes
    ----------
    labels
        Each new patient's likeliest subtype. It is missing for one who fits none, or who has no
        usable layer.
    probabilities
        Patients by subtypes: the probability of each, or missing where the label is.
    layers
        Patients by layers: whether that layer was used.
    n_reference
        The number of training samples behind the model.
    misfit
        Patients by layers: 0 for a usual patient, and above 1 for one who fits no subtype there.
    scales
        For each layer, what its values were taken for, such as "as given".
    known
        The agreement with the patients' known labels, if there are any.
    survival
        The `Outcomes` of the placed patients, if they have follow-up.
    concordance
        Harrell's C-index of the risks that the subtypes had in the training cohort, on the new
        patients: 0.5 by chance. It needs follow-up of both.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> cohort = pd.DataFrame({"TP53": [0.1, 0.2, 0.3, 3.1, 3.2, 3.3]})
    >>> new = pd.DataFrame({"TP53": [2.9]}, index=["P7"])
    >>> placed = mw.assign({"rna": new}, {"rna": cohort}, [1, 1, 1, 2, 2, 2])
    >>> placed.labels.to_dict(), placed.layers.loc["P7"].to_dict()
    ({'P7': 2}, {'rna': True})
    """

    labels: pd.Series
    probabilities: pd.DataFrame
    layers: pd.DataFrame
    n_reference: int
    misfit: pd.DataFrame
    scales: dict[str, str]
    known: LabelAgreement | None = None
    survival: Outcomes | None = None
    concordance: float | None = None

    @property
    def confidence(self) -> pd.Series:
        """The probability of the likeliest subtype."""
        return self.probabilities.max(axis=1).rename("confidence")

    @property
    def table(self) -> pd.DataFrame:
        """By patient: the `subtype`, its `confidence`, the probabilities and the misfits."""
        parts = self.probabilities.add_prefix("probability_"), self.misfit.add_prefix("misfit_")
        return pd.concat([self.labels, self.confidence, *parts], axis=1).rename_axis("sample")

    def summary(self) -> list[str]:
        """Put the placement and its validation into words.

        Returns
        -------
        list of str
            A sentence for each finding.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> cohort = mw.datasets.planted_groups(60, (20,), 2, separation=12)
        >>> mw.assign(cohort, cohort, cohort.labels).summary()[0]
        'Placed 60 of 60 patients: 30 in subtype 1, 30 in subtype 2.'
        """
        sizes = self.labels.value_counts().reindex(self.probabilities.columns, fill_value=0)
        where = ", ".join(f"{size:,} in subtype {name}" for name, size in sizes.items())
        sentences = [f"Placed {sizes.sum():,} of {counted(len(self.labels), 'patient')}: {where}."]
        if len(apart := self.labels.index[self.labels.isna()]):
            sentences.append(f"No subtype was given to {preview(apart)}.")
        read = "; ".join(f"{name}: {scale}" for name, scale in self.scales.items())
        sentences.append(f"How the values were read: {read}.")
        if known := self.known:
            table = known.table.rename(index=str, columns=str)
            shared = table.index.intersection(table.columns)
            n_same = sum(table.loc[name, name] for name in shared)
            same = f"{n_same:,} of {table.to_numpy().sum():,} the same, " if len(shared) else ""
            sentences.append(
                f"Agreement with the known labels: {same}NMI {known.nmi:.2f}, ARI {known.ari:.2f}."
            )
        if self.survival:
            sentences += self.survival.summary()
        if self.concordance is not None:
            sentences.append(
                "The subtypes' risks in the training cohort order these patients' events with a "
                f"C-index of {self.concordance:.2f}, where chance gives 0.5."
            )
        return sentences

    def _headline(self) -> str:
        n_apart = int(self.labels.isna().sum())
        return (
            f"{counted(self.labels.count(), 'patient')} placed in "
            f"{counted(self.probabilities.shape[1], 'subtype')} "
            f"by {counted(self.n_reference, 'training sample')}"
            + (f", and {n_apart:,} in none" if n_apart else "")
        )

    def _overview(self) -> pd.DataFrame:
        return pd.concat([self.labels, self.probabilities], axis=1)
