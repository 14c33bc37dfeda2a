"""Cohorts to try things on: one real, two simulated."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from multiplexwalk.checks import require_choice, require_count
from multiplexwalk.omics.cohort import Cohort

_ACC = Path(__file__).parent / "acc"
_ACC_LAYERS = ("mrna", "mirna", "cnv", "protein", "mutation")
_ACC_CREDIT = (
    "Adrenocortical carcinoma, TCGA (Zheng et al. 2016), from miniACC in Bioconductor's "
    "MultiAssayExperiment 1.24.0, under the Artistic License 2.0."
)


def load_acc(layers: Sequence[str] = ("mrna", "mirna", "cnv")) -> Cohort:
    """Load 92 adrenocortical carcinomas from TCGA, which come with the package.

    Parameters
    ----------
    layers
        Any of "mrna" and "mirna" (both raw counts), "cnv", "protein" and "mutation". Not every
        patient has every layer.

    Returns
    -------
    Cohort
        The tables, with `survival` in days, a `clinical` table, and the published subtypes as
        `labels`. Its `notes` give the credit and the licence.

    References
    ----------
    Zheng et al. (2016), by way of miniACC in Bioconductor's MultiAssayExperiment.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.datasets.load_acc()
    <Cohort: 3 tables (mrna, mirna, cnv), survival, clinical, labels>
    """
    layers = [layers] if isinstance(layers, str) else layers
    for name in layers:
        require_choice("each of layers", name, _ACC_LAYERS)
    files = {name: _ACC / f"{name}.tsv.gz" for name in layers}
    files |= {name: _ACC / f"{name}.tsv" for name in ("survival", "clinical", "labels")}
    tables = {name: pd.read_csv(path, sep="\t", index_col=0) for name, path in files.items()}
    tables["survival"].attrs["time_unit"] = "days"
    return Cohort(
        {name: tables[name] for name in layers},
        survival=tables["survival"],
        clinical=tables["clinical"],
        labels=tables["labels"]["label"].dropna(),
        notes=[_ACC_CREDIT],
        files=files,
    )


def planted_groups(
    n_samples: int = 200,
    widths: Sequence[int] = (100, 100, 30),
    n_groups: int = 4,
    *,
    separation: float = 6.0,
    seed: int = 0,
) -> Cohort:
    """Simulate a cohort of equal groups in Gaussian noise of standard deviation 1.

    Parameters
    ----------
    n_samples
        The number of samples.
    widths
        The number of features in each layer.
    n_groups
        The number of groups.
    separation
        About how many standard deviations lie between two groups' centres, in each layer.
    seed
        Another seed gives another cohort.

    Returns
    -------
    Cohort
        The tables "layer1", "layer2" and so on, with the true groups, from 1, as `labels`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, widths=(50, 10), n_groups=3)
    >>> {name: table.shape for name, table in cohort.tables.items()}
    {'layer1': (60, 50), 'layer2': (60, 10)}
    >>> cohort.labels.value_counts().tolist()
    [20, 20, 20]
    """
    require_count("n_samples", n_samples)
    require_count("n_groups", n_groups)
    rng = np.random.default_rng(seed)
    groups = rng.permutation(n_samples) % n_groups
    samples = _sample_names(n_samples)
    tables = {}
    for number, width in enumerate(widths, start=1):
        centres = rng.normal(scale=separation / np.sqrt(2 * width), size=(n_groups, width))
        values = rng.standard_normal((n_samples, width))
        values += centres[groups]
        features = [f"feature{number}_{j + 1}" for j in range(width)]
        tables[f"layer{number}"] = pd.DataFrame(values, samples, features, copy=False)
    return Cohort(tables, labels=pd.Series(groups + 1, samples, name="label"))


def noise_simulation(
    *, deviation: float = 1.5, shape: float = 3.0, rate: float = 1.0, seed: int = 0
) -> Cohort:
    """Simulate two squares of 100 points each, seen through two kinds of noise.

    Parameters
    ----------
    deviation
        The standard deviation of the Gaussian noise that one layer adds.
    shape, rate
        The parameters of the Gamma noise that the other layer adds.
    seed
        Another seed gives other points and other noise.

    Returns
    -------
    Cohort
        The tables "gaussian" and "gamma", each with the columns `x` and `y`. The `labels` say
        which square, 1 or 2, each point came from.

    References
    ----------
    Wen et al. (2021), whose simulation this is.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.noise_simulation()
    >>> {name: table.shape for name, table in cohort.tables.items()}
    {'gaussian': (200, 2), 'gamma': (200, 2)}
    """
    rng = np.random.default_rng(seed)
    groups = np.repeat([0, 1], 100)
    points = rng.uniform(1, 5, (200, 2)) + 4 * groups[:, None]
    noises = {
        "gaussian": rng.normal(0, deviation, points.shape),
        "gamma": rng.gamma(shape, 1 / rate, points.shape),
    }
    samples = _sample_names(200)
    tables = {name: pd.DataFrame(points + e, samples, ["x", "y"]) for name, e in noises.items()}
    return Cohort(tables, labels=pd.Series(groups + 1, samples, name="label"))


def _sample_names(n_samples: int) -> pd.Index:
    digits = len(str(n_samples))
    return pd.Index([f"S{i:0{digits}}" for i in range(1, n_samples + 1)], name="sample")
