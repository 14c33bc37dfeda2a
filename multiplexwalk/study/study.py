"""A whole subtype study: from a cohort's tables to its subtypes and the evidence for them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from multiplexwalk.checks import require_choice, require_count
from multiplexwalk.convert.omics_layers import PerLayer
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.fusion.methods import prepare, run
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.numerics.spectra.clustering import MAX_CLUSTERS
from multiplexwalk.omics.cohort import Cohort, Tables, all_samples, named_tables
from multiplexwalk.omics.labels import Labels
from multiplexwalk.prediction.training import train
from multiplexwalk.report.findings import findings
from multiplexwalk.report.methods import methods_paragraph
from multiplexwalk.report.result_tables import result_tables, subtype_table
from multiplexwalk.report.results import Results
from multiplexwalk.runtime.remarks import held_warnings, warn
from multiplexwalk.runtime.staging import Draft, PathLike
from multiplexwalk.runtime.steps import Steps
from multiplexwalk.runtime.threads import limit_threads
from multiplexwalk.study.evidence import gather_evidence
from multiplexwalk.study.inputs import own_labels, require_matching, study_design, with_time_unit
from multiplexwalk.study.nuisances import Columns, require_separable, study_nuisances
from multiplexwalk.study.suspects import artefact_tests
from multiplexwalk.subtypes.clustering import Spectrum, Subtypes, cluster
from multiplexwalk.subtypes.grouping import grouping_of


@dataclass(frozen=True, repr=False, eq=False)
class Study(Displayed, Results):
    """The subtypes of a cohort and the evidence for them, from `run_study`.

    An analysis that was not done is None.

    Attributes
    ----------
    cohort
        The `Cohort` that was studied.
    settings
        The options as they were given, with `data_type`, `batch` and `adjust` as names by layer.
        `parameters` adds what the defaults came to.
    multiplex, fused
        The layers that were built of the tables, and their fused network.
    subtypes
        The result of `cluster`.
    warnings
        The text of each data warning that the study raised.
    skipped
        For each analysis that the cohort did not allow, by title, the reason.
    artefact_tests
        Each test of a `subtype`, or of "all" together, against a technical factor. Its `kind` is
        "depth", "missingness" or "presence", of the layer `name`; or "batch", of the column `name`.
        `explained` is a share of variance beyond chance. `suspects` has the `suspect` rows.
    vote
        The result of `vote_clusters`.
    stability
        The result of `stability`, but never `stable` if there are `suspects`.
    agreement
        How far each pair of layers agrees, from `Multiplex.agreement`.
    support
        The result of `layer_support`.
    left_out
        The table of `leave_one_layer_out`, for up to 5,000 samples and 12 layers.
    survival
        The subtypes' `Outcomes`, if the cohort has a survival table.
    clinical
        The table of `associate`, if the cohort has a clinical table.
    known
        The result of `compare_labels`, if there are known subtypes.
    differential
        The table of `differential`, from which each subtype's markers are chosen.
    markers
        The table of `rank_features`, with a `max_features` of 10,000.
    marker_tables
        The tables behind those two, if batches or covariates were taken out of them.
    enrichment
        The table of `enrich`, if gene sets were given.
    model
        The `SubtypeModel` that places new patients in these subtypes.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> study = mw.run_study(mw.datasets.planted_groups(24, (5,), 2, separation=20), n_clusters=2)
    >>> study.known.ari
    1.0
    >>> study.skipped
    {'Comparison of layers': 'there is only one layer.'}
    """

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of results, by the name of its file."""
        return result_tables(self)

    @property
    def methods(self) -> str:
        """A methods paragraph with the settings that were used."""
        return methods_paragraph(self)

    def summary(self) -> list[str]:
        """Put the main findings into words.

        Returns
        -------
        list of str
            The findings, as the report opens with them. Suspect subtypes come first, and
            then a lack of stable ones.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
        >>> print(mw.run_study(cohort, evidence=False).summary()[0])
        60 samples in 2 layers were split into 3 groups of 20, 20 and 20.
        """
        return findings(self)

    def write(
        self, folder: PathLike | Draft, *, report: bool = True, n_jobs: int | None = None
    ) -> None:
        """Write the subtypes, the fused network, the tables and the report into a folder.

        The files are `subtypes.tsv`, `model.mwz`, `fused.graphml`, `fused.cx2`, `tables/`,
        `figures/`, `report.html` and `run.json`, which records the inputs, the parameters and the
        files. They go through `results_folder`: once all are complete they replace the files of an
        earlier run, which its `run.json` lists. No other file is touched.

        Parameters
        ----------
        folder
            The folder, which is made if need be; or a `Draft`, to publish them with other files.
        report
            False leaves out `figures/` and `report.html`.
        n_jobs
            The number of threads. None takes every core, or what an enclosing call allows. With
            more than one, a second process helps to draw the figures.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> from pathlib import Path
        >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
        >>> mw.run_study(cohort, evidence=False).write("study", report=False)
        >>> sorted(path.name for path in Path("study").iterdir())
        ['fused.cx2', 'fused.graphml', 'model.mwz', 'run.json', 'subtypes.tsv', 'tables']
        """
        from multiplexwalk.report.folder import write_study

        write_study(self, folder, report, n_jobs)

    def _headline(self) -> str:
        return " ".join(self.summary()[:2])

    def _overview(self) -> pd.DataFrame:
        return subtype_table(self)


def run_study(
    cohort: Tables,
    *,
    method: str = "walk",
    complete_cases: bool = False,
    data_type: PerLayer[str | None] = None,
    batch: PerLayer[Columns | None] = None,
    adjust: PerLayer[Columns | None] = None,
    layer_weights: Mapping[str, float] | None = None,
    n_neighbors: int | None = None,
    restart: float | None = None,
    n_clusters: int | None = None,
    clustering: str = "spectral",
    labels: str | Labels | None = None,
    names: Mapping[Hashable, Hashable] | None = None,
    known: str | pd.Series | None = None,
    covariates: Sequence[str] = (),
    strata: Sequence[str] = (),
    reference: Hashable = None,
    treatment: str | None = None,
    time_unit: str | None = None,
    gene_sets: Mapping[str, Iterable[Hashable]] | None = None,
    enrichment: str = "markers",
    evidence: bool = True,
    n_jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Study:
    """Fuse and cluster a cohort's omics tables, then put the subtypes to every test it allows.

    Survival never steers the fusion or the clustering, nor does any clinical column but those given
    as `batch` and `adjust`. Subtypes that depth, gaps, missing assays or a batch could explain are
    listed in `Study.suspects`, and are never called stable.

    Parameters
    ----------
    cohort
        A `Cohort`, or raw tables by name with samples in rows.
    method, complete_cases, layer_weights, n_neighbors, restart
        As in `fusion.run`.
    data_type
        The kind of assay, as in `Multiplex.from_features`: one for all layers, or a mapping by
        layer. None judges it from the values.
    batch
        The batches to take out: the names of clinical columns, a Series or a DataFrame by sample
        id, or a mapping of those by layer. One that determines the known subtypes is refused.
    adjust
        The covariates to take out, in the same forms. Unless a clinical column has the name,
        "depth" is each layer's own log depth, and "missingness" its share of gaps.
    n_clusters
        The number of subtypes. None lets `cluster` choose it.
    clustering
        The method of `cluster`: "spectral" or "leiden".
    labels
        Your own subtypes, to be studied in place of clusters: a clinical column's name, or a Series
        by sample. Samples without one are left out, with a warning.
    names
        Names for the subtypes, such as {1: "luminal"}, for every table, figure and the model.
    known
        Subtypes to compare with, as a clinical column's name or a Series. None takes
        `cohort.labels`.
    covariates
        The clinical columns that hazard ratios are adjusted for.
    strata
        The clinical columns, such as the centre, within whose values survival is compared.
    reference
        The subtype against which hazard ratios are given. None is the first.
    treatment
        A clinical column whose arms are compared within each subtype, and between them.
    time_unit
        The unit of the survival times, such as "months". None takes what the reader found.
    gene_sets
        Lists of genes by name, to test each subtype against.
    enrichment
        The method of `enrich`: "markers", or "ranks" for the whole ranking.
    evidence
        False stops at the subtypes and their model.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.
    progress
        A function, such as `print`, that is called with the title of each step.

    Returns
    -------
    Study
        The subtypes in `labels`, and the result of each analysis. Its `write` makes the report.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> study = mw.run_study(cohort, evidence=False, progress=print)
    Building and fusing the layers
    Clustering
    Model for new patients
    >>> study.subtypes.sizes.to_dict()
    {1: 20, 2: 20, 3: 20}
    """
    require_choice("clustering", clustering, ("spectral", "leiden"))
    if n_clusters is not None:
        require_count("n_clusters", n_clusters)
    require_choice("enrichment", enrichment, ("markers", "ranks"))
    if labels is not None and (n_clusters, clustering) != (None, "spectral"):
        raise InputError("your own labels are not clustered. Leave out n_clusters and clustering.")
    cohort = with_time_unit(cohort if isinstance(cohort, Cohort) else Cohort(cohort), time_unit)
    tables, given = named_tables(cohort), None
    with held_warnings() as left_out:
        if labels is not None:
            tables, given = own_labels(cohort, tables, labels)
    require_matching(cohort, samples := all_samples(tables))
    design = study_design(
        cohort, samples, known, covariates, treatment, gene_sets, strata, reference, evidence
    )
    nuisances = study_nuisances(cohort, tables, data_type, batch, adjust)
    for kept_apart in (given, cohort.labels if design.known is None else design.known):
        require_separable(nuisances, kept_apart, samples)
    fusion: dict[str, Any] = {
        "method": method,
        "layer_weights": None if layer_weights is None else dict(layer_weights),
        "n_neighbors": n_neighbors,
        "restart": restart,
    }
    settings = fusion | {"complete_cases": complete_cases} | nuisances.settings
    settings |= {"n_clusters": n_clusters, "clustering": clustering if given is None else "given"}
    settings |= {"enrichment": enrichment, "evidence": evidence}
    steps = Steps(progress)
    with limit_threads(n_jobs), held_warnings() as warnings:
        warnings += left_out
        steps.announce("Building and fusing the layers")
        prepared = prepare(tables, method, complete_cases, *nuisances, n_jobs)
        result = run(prepared, **fusion, n_jobs=n_jobs)
        steps.announce("Clustering")
        subtypes = _subtypes(result.fused, given, names, n_clusters, clustering, n_jobs)
        if reference is not None:
            require_choice("reference", str(reference), subtypes.sizes.index.astype(str))
        study = Study(
            cohort,
            settings | design.settings,
            result.multiplex,
            result.fused,
            subtypes,
            warnings,
            steps.skipped,
        )
        study = replace(study, artefact_tests=artefact_tests(study, tables, nuisances))
        if evidence:
            found = gather_evidence(
                study, tables, prepared, fusion, design, nuisances, steps, n_jobs
            )
            study = replace(study, **found)
        with steps.attempt("Model for new patients"):
            grouping = grouping_of(study.labels, study.labels.index)
            model = train(tables, grouping, nuisances.data_type, cohort.survival, n_jobs=n_jobs)
            study = replace(study, model=model)
    for message in study.warnings:
        warn(message)
    return study


def _subtypes(
    fused: Layer,
    given: pd.Series | None,
    names: Mapping[Hashable, Hashable] | None,
    n_clusters: int | None,
    clustering: str,
    n_jobs: int | None,
) -> Subtypes:
    if given is None:
        subtypes = cluster(fused, n_clusters, method=clustering, n_jobs=n_jobs)
    else:
        spectrum = Spectrum(fused, max(given.nunique(), MAX_CLUSTERS), n_jobs)
        found = spectrum.cluster(given.nunique())
        subtypes = Subtypes(given[fused.nodes], found.eigengaps, found.embedding, "given")
    subtypes = subtypes.rename(names) if names else subtypes
    if "all" in subtypes.sizes.index:
        raise InputError("the tables call the subtypes together 'all'. Give that one another name.")
    return subtypes
