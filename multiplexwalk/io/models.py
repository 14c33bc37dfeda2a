"""Reading a saved model of subtypes."""

from multiplexwalk.io.graphs import parsing
from multiplexwalk.io.source import open_bytes
from multiplexwalk.prediction import archive
from multiplexwalk.prediction.model import SubtypeModel
from multiplexwalk.runtime.staging import PathLike


def read_model(path: PathLike) -> SubtypeModel:
    """Read a model of subtypes, which places new patients.

    Parameters
    ----------
    path
        The `model.mwz` of a study's results, or a file from `SubtypeModel.write`. Opening it runs
        no code.

    Returns
    -------
    SubtypeModel
        Call its `predict` with the new patients' tables.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> mw.run_study(cohort, evidence=False).write("found", report=False)
    >>> mw.read_model("found/model.mwz").predict(cohort).known.ari
    1.0
    """
    with open_bytes(path) as stream, parsing(".mwz"):
        return SubtypeModel(**archive.read(stream))
