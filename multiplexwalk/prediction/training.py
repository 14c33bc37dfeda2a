"""Making a model of labelled tables, and placing new patients in one step."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from multiplexwalk.checks import preview, require_count
from multiplexwalk.errors import InputError, about
from multiplexwalk.numerics.discriminant import Discriminant
from multiplexwalk.omics.cohort import Cohort, Tables
from multiplexwalk.omics.labels import Labels
from multiplexwalk.omics.matrix import FeatureMatrix, Table
from multiplexwalk.prediction import calibration
from multiplexwalk.prediction.layer_model import Evidence, Folds, LayerModel
from multiplexwalk.prediction.model import SubtypeModel
from multiplexwalk.prediction.result import Assignment
from multiplexwalk.prediction.units import Units
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.remarks import held_warnings, warn
from multiplexwalk.runtime.threads import limit_threads
from multiplexwalk.subtypes.grouping import Grouping, labelled_tables
from multiplexwalk.subtypes.sampling import draw_samples
from multiplexwalk.survival import logrank
from multiplexwalk.survival.outcomes import relative_risks

_MAX_SAMPLES = 5000
# The mean of fewer patients than this would give their profiles away.
_FEWEST_IN_A_MEAN = 3


def train(
    tables: Mapping[str, FeatureMatrix],
    everyone: Grouping,
    data_types: Mapping[str, str],
    survival: pd.DataFrame | None,
    *,
    max_samples: int = _MAX_SAMPLES,
    fewest: int = _FEWEST_IN_A_MEAN,
    n_jobs: int | None,
) -> SubtypeModel:
    """A subtype is left out of a layer, or of the model, where it has under `fewest` samples."""
    is_large = np.bincount(everyone.codes) >= fewest
    if is_large.sum() < 2:
        raise InputError(f"a model needs two subtypes of at least {fewest} samples each.")
    if not is_large.all():
        warn(
            f"the model leaves out the subtypes of under {fewest} samples, whose profiles it would "
            f"give away: {preview(everyone.names[~is_large])}."
        )
    rows = np.flatnonzero(is_large[everyone.codes])
    codes = (is_large.cumsum() - 1)[everyone.codes[rows]]
    everyone = Grouping(everyone.samples[rows], codes, everyone.names[is_large])
    grouping = everyone.take(draw_samples(everyone.samples, max_samples, [codes]))
    sizes = np.bincount(grouping.codes)
    units, folds, places = {}, {}, {}
    for name, table in tables.items():
        own = table.select(grouping.samples)
        if np.count_nonzero(np.bincount(grouping.rows_in(own.samples)[1]) >= fewest) < 2:
            continue
        with about(f"layer {name!r}"), held_warnings(), limit_threads(n_jobs, n_rows=len(own)):
            units[name], scored = Units.of(own, data_types.get(name))
        places[name] = grouping.samples.get_indexer(scored.samples)
        codes = grouping.codes[places[name]]
        is_known = np.bincount(codes, minlength=len(sizes)) >= fewest
        folds[name] = Folds.of(scored.values, codes, is_known)
    if not folds:
        raise InputError(f"no layer has two subtypes of at least {fewest} samples each.")
    tasks = [(name, number) for name, own in folds.items() for number in own.numbers]
    fits = iter(list(run_tasks(_fit, folds, tasks, n_jobs=n_jobs, progress="Training")))
    priors, layers = sizes / sizes.sum(), {}
    evidence = np.zeros((len(folds), len(grouping.codes), len(sizes)))
    used = np.zeros(evidence.shape[:2], dtype=bool)
    for number, (name, rows) in enumerate(places.items()):
        model, likelihoods = LayerModel.of(units[name], folds[name], fits)
        sharpness = calibration.sharpness(likelihoods, grouping.codes[rows], priors)
        layers[name] = replace(model, sharpness=sharpness)
        evidence[number, rows], used[number, rows] = sharpness * likelihoods, True
    redundancy = calibration.redundancy(evidence, used, grouping.codes, priors)
    every = [*evidence, calibration.combined(evidence, used, redundancy)]
    shares = [
        ((own + np.log(priors)).argmax(axis=1) == grouping.codes)[has].mean()
        for own, has in zip(every, [*used, used.any(axis=0)], strict=True)
    ]
    labels = pd.Series(everyone.names[everyone.codes], everyone.samples)
    return SubtypeModel(
        pd.Series(sizes, grouping.names, name="samples"),
        pd.Series(shares, [*layers, "all"], name="accuracy"),
        None if survival is None else _risks(survival, labels),
        _layers=layers,
        _redundancy=redundancy,
    )


def _fit(folds: dict[str, Folds], task: tuple[str, int]) -> Discriminant | Evidence:
    return folds[task[0]].fit(task[1])


def _risks(survival: pd.DataFrame, labels: pd.Series) -> pd.Series | None:
    with suppress(InputError):  # the subtypes cannot be compared
        test = logrank(survival["time"], survival["event"], labels, method="chi2")
        return relative_risks(test).rename_axis("subtype")
    return None


def assign(
    new_tables: Tables | Table,
    tables: Tables | Table,
    labels: Labels,
    *,
    max_samples: int = _MAX_SAMPLES,
    n_jobs: int | None = None,
) -> Assignment:
    """Place new patients in the subtypes of a training cohort, or mark them as fitting none.

    This makes the model that a study has, and calls its `predict`.

    Parameters
    ----------
    new_tables
        The new patients, under the layer names of `tables`. They may lack layers and features, and
        be of another depth or on another scale.
    tables
        The training cohort: a `Cohort`, raw tables by name with samples in rows, or one table.
    labels
        The training samples' subtypes: a `Subtypes`, a Series by sample, or a list in their order.
    max_samples
        About the most training samples that are used.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Assignment
        Each new patient's likeliest subtype, and the probability of every subtype.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> cohort = pd.DataFrame({"TP53": [0.1, 0.2, 0.3, 3.1, 3.2, 3.3]})
    >>> new = pd.DataFrame({"TP53": [2.9, 0.4, 40]}, index=["P7", "P8", "P9"])
    >>> mw.assign(new, cohort, [1, 1, 1, 2, 2, 2]).labels.to_dict()
    {'P7': 2, 'P8': 1, 'P9': None}
    """
    require_count("max_samples", max_samples, 20)
    training, grouping = labelled_tables(tables, labels)
    given = new_tables.tables if isinstance(new_tables, Cohort) else new_tables
    if isinstance(given, Mapping) and given.keys() <= training.keys() and given:
        training = {name: table for name, table in training.items() if name in given}
    survival = tables.survival if isinstance(tables, Cohort) else None
    model = train(
        training, grouping, {}, survival, max_samples=max_samples, fewest=1, n_jobs=n_jobs
    )
    return model.predict(new_tables, n_jobs=n_jobs)
