"""A model of known subtypes that places new patients, and keeps no patient's data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import softmax

from multiplexwalk.checks import counted, preview, require_choice
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError, about
from multiplexwalk.names import locate, union
from multiplexwalk.numerics.scaling import missing
from multiplexwalk.numerics.sparse import as_dense
from multiplexwalk.omics.cohort import Cohort, Tables
from multiplexwalk.omics.labels import Labels
from multiplexwalk.omics.matrix import FeatureMatrix, Table
from multiplexwalk.prediction import archive
from multiplexwalk.prediction.calibration import combined
from multiplexwalk.prediction.layer_model import LayerModel
from multiplexwalk.prediction.result import Assignment
from multiplexwalk.prediction.scales import best_reading
from multiplexwalk.prediction.validation import validated
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.staging import PathLike
from multiplexwalk.runtime.threads import limit_threads, run_threads, spans
from multiplexwalk.subtypes.clinical import clinical_column
from multiplexwalk.subtypes.sampling import draw_samples

_MAX_MISSING = 0.8
# A table's scale is judged on this many patients, and they are placed so many at a time.
_BLOCK_ROWS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class SubtypeModel(Displayed):
    """What a cohort's subtypes look like, from `Study.model` or `read_model`.

    It holds means and covariances over groups of patients, and no patient's id or profile.

    Attributes
    ----------
    sizes
        The number of training samples of each subtype.
    accuracy
        For each layer alone and for "all", the share of the training samples that were placed in
        their own subtype when they were held out.
    risks
        Each subtype's observed over expected events in the training cohort, if it had follow-up.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> model = mw.run_study(cohort, evidence=False).model
    >>> model.sizes.tolist(), model.accuracy.to_dict()
    ([20, 20, 20], {'layer1': 1.0, 'layer2': 1.0, 'all': 1.0})
    """

    sizes: pd.Series
    accuracy: pd.Series
    risks: pd.Series | None
    _layers: dict[str, LayerModel] = field(kw_only=True)
    _redundancy: float = field(kw_only=True)

    @property
    def features(self) -> dict[str, pd.Index]:
        """The features that each layer uses."""
        return {name: layer.units.features.view() for name, layer in self._layers.items()}

    def predict(
        self,
        tables: Tables | Table,
        *,
        survival: pd.DataFrame | None = None,
        known: str | Labels | None = None,
        align: Literal["auto", "cohort"] = "auto",
        n_jobs: int | None = None,
    ) -> Assignment:
        """Place new patients in the subtypes, or mark them as fitting none.

        Each table's depth and scale are found from its values: it may be shifted, on another
        logarithm, logged where the training table was not or the reverse, or z-scored.

        Parameters
        ----------
        tables
            The new patients, in rows, under the training layers' names: a `Cohort`, a mapping, or
            one table if the model has one layer. They may lack layers and features, and have gaps.
        survival, known
            The new patients' follow-up (`time` and `event`) and known labels, with which the
            result is validated. By default those of a `Cohort`, of which `known` may also name a
            clinical column.
        align
            "cohort" standardises each feature over the new patients, for data from another
            platform. It needs 20 patients or more, of the same disease and of several subtypes.
        n_jobs
            The number of threads. None takes every core, or what an enclosing call allows.

        Returns
        -------
        Assignment
            The `labels`, which are missing where no subtype fits, their `probabilities`, and any
            validation.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
        >>> model = mw.run_study(cohort, evidence=False).model
        >>> model.predict({"layer2": cohort.tables["layer2"]}, known=cohort.labels).known.ari
        1.0
        """
        require_choice("align", align, ("auto", "cohort"))
        if isinstance(tables, Cohort):
            survival = tables.survival if survival is None else survival
            known = tables.labels if known is None else known
        if isinstance(known, str):
            known = clinical_column(tables, known, "column of known subtypes")
        matched = {}
        for name, table in _new_tables(tables, list(self._layers)).items():
            with about(f"new layer {name!r}"):
                matched[name] = self._layers[name].units.matched(table)
        patients = union(table.samples for table, _ in matched.values())
        likelihoods = np.zeros((len(matched), len(patients), len(self.sizes)))
        misfit, scales = np.full(likelihoods.shape[:2], np.nan), {}
        with limit_threads(n_jobs):
            for layer, (name, (table, columns)) in enumerate(matched.items()):
                rows = patients.get_indexer(table.samples)
                found = self._weigh(name, table, columns, align == "cohort")
                likelihoods[layer, rows], misfit[layer, rows], scales[name] = found
        is_used = ~np.isnan(misfit)
        chances = softmax(
            combined(likelihoods, is_used, self._redundancy) + np.log(self._priors), axis=1
        )
        labels = pd.Series(self.sizes.index[chances.argmax(axis=1)], patients, name="subtype")
        if len(empty := patients[~is_used.any(axis=0)]):
            warn(
                f"{counted(len(empty), 'patient')} with over {_MAX_MISSING:.0%} missing in every "
                f"layer got no subtype: {preview(empty)}."
            )
        is_placed = is_used.any(axis=0) & ~(misfit > 1).any(axis=0)
        chances[~is_placed] = np.nan
        placed = Assignment(
            labels if is_placed.all() else labels.convert_dtypes().where(is_placed),
            pd.DataFrame(chances, patients, self.sizes.index),
            pd.DataFrame(is_used.T, patients, list(matched)),
            int(self.sizes.sum()),
            pd.DataFrame(misfit.T, patients, list(matched)),
            scales,
        )
        return validated(placed, self.risks, survival, known, n_jobs)

    def write(self, path: PathLike) -> None:
        """Save the model, whole or not at all, for `read_model` and `multiplexwalk predict`.

        Parameters
        ----------
        path
            A file whose name ends in `.mwz`: a zip archive of JSON and arrays, with no pickle.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
        >>> mw.run_study(cohort, evidence=False).model.write("model.mwz")
        >>> mw.read_model("model.mwz").sizes.tolist()
        [20, 20, 20]
        """
        archive.write(vars(self), path)

    @property
    def _priors(self) -> np.ndarray:
        return self.sizes.to_numpy() / self.sizes.sum()

    def _weigh(
        self, name: str, table: FeatureMatrix, columns: np.ndarray, as_cohort: bool
    ) -> tuple[np.ndarray, np.ndarray, str]:
        """Each patient's log likelihoods and misfit in one layer, and how its values were read."""
        model, n_features = self._layers[name], len(self._layers[name].units.features)
        if len(columns) < n_features:
            lacking = model.units.features.delete(columns)
            warn(
                f"new layer {name!r} lacks {len(lacking):,} of the {n_features:,} training "
                f"features ({preview(lacking, 3)}); patients are compared on the rest."
            )

        def values_of(rows: np.ndarray) -> np.ndarray:
            values = np.full((len(rows), n_features), np.nan)
            values[:, columns] = as_dense(table.values[rows])
            return values

        likelihoods, misfit = np.zeros((len(table), len(self.sizes))), np.full(len(table), np.nan)
        usable = np.flatnonzero(missing(table.values).sum(axis=1) <= _MAX_MISSING * len(columns))
        if not len(usable):
            return likelihoods, misfit, "no patient has enough values"
        some = usable[draw_samples(table.samples[usable], _BLOCK_ROWS, [])]
        reading = best_reading(model, values_of(some), self._priors, as_cohort)
        if reading.scores is None:
            misfit[usable] = np.inf
            warn(
                f"new layer {name!r} places nobody: {reading.name}. "
                "Give values that are not standardised."
            )
            return likelihoods, misfit, reading.name
        deviations = np.empty((len(usable), 2))
        scores, blocks = reading.scores, spans(len(usable), _BLOCK_ROWS)
        weighed = run_threads(lambda span: model.evidence(scores(values_of(usable[span]))), blocks)
        for found, span in zip(with_progress(weighed, "Placing", len(blocks)), blocks, strict=True):
            likelihoods[usable[span]] = model.sharpness * found.likelihoods
            deviations[span] = model.deviations(found)
        misfit[usable] = model.misfit(deviations)
        if 2 * (misfit > 1).sum() > len(usable):
            warn(
                f"new layer {name!r} lies far outside the training cohort: {(misfit > 1).sum():,} "
                f"of {counted(len(usable), 'patient')} fit no subtype there. Check that it is the "
                "same assay of the same disease. For another platform, try align='cohort' "
                "(--align cohort)."
            )
        return likelihoods, misfit, reading.name

    def _headline(self) -> str:
        layers = f"{counted(len(self._layers), 'layer')} ({preview(self._layers)})"
        return (
            f"{counted(len(self.sizes), 'subtype')} of {counted(int(self.sizes.sum()), 'sample')} "
            f"in {layers}, {self.accuracy.iloc[-1]:.0%} right when held out"
        )

    def _overview(self) -> pd.DataFrame:
        return self.accuracy.to_frame()


def _new_tables(new_tables: Tables | Table, names: list[str]) -> dict[str, Table]:
    if isinstance(new_tables, Cohort):
        new_tables = new_tables.tables
    if not isinstance(new_tables, Mapping):
        if len(names) > 1:
            raise InputError(f"name the new table's layer, as {{{names[0]!r}: table}}.")
        new_tables = {names[0]: new_tables}
    # A Series is one patient, and a table without rows is a layer that nobody has.
    given = {
        name: table.to_frame().T if isinstance(table, pd.Series) else table
        for name, table in new_tables.items()
        if not (isinstance(table, pd.DataFrame) and len(table) == 0)
    }
    if not given:
        raise InputError("expected a table of new patients for at least one layer; found none.")
    locate(given, pd.Index(names), "training layer")
    return given
