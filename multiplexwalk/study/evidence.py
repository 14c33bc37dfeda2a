"""The analyses of a study, each tried in turn."""

from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from multiplexwalk.errors import InputError
from multiplexwalk.fusion.methods import run
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.omics.prepared import Prepared
from multiplexwalk.report.results import Results
from multiplexwalk.runtime.steps import Steps
from multiplexwalk.study.inputs import StudyDesign
from multiplexwalk.study.nuisances import Nuisances, without_nuisances
from multiplexwalk.study.suspects import overruled
from multiplexwalk.subtypes.clinical import associate, compare_labels
from multiplexwalk.subtypes.contrasts import differential
from multiplexwalk.subtypes.diagnostics import LayerSupport, layer_support, leave_one_layer_out
from multiplexwalk.subtypes.enrichment import enrich
from multiplexwalk.subtypes.markers import rank_features
from multiplexwalk.subtypes.resampling import stability
from multiplexwalk.subtypes.vote import vote_clusters
from multiplexwalk.survival.outcomes import study_outcomes

_MAX_CANDIDATE = 20
_MAX_REFIT_SAMPLES = 5_000
# Each layer that is left out costs a fusion of all the others.
_MAX_REFIT_LAYERS = 12

# Clustering each of a methylation array's probes would take far longer than the rest of a study.
_MOST_CLUSTERED = 10_000


def gather_evidence(
    study: Results,
    tables: dict[str, FeatureMatrix],
    prepared: dict[str, Prepared],
    fusion: dict[str, Any],
    design: StudyDesign,
    nuisances: Nuisances,
    steps: Steps,
    n_jobs: int | None,
) -> dict[str, Any]:
    """The results, under the names of `Study`'s fields."""
    cohort, labels = study.cohort, study.labels
    found: dict[str, Any] = {}
    if study.subtypes.method != "given":
        with steps.attempt("Vote on the number of clusters"):
            k = study.subtypes.n_clusters
            candidates = range(2, 1 + (k if 10 < k <= _MAX_CANDIDATE else 10))
            found["vote"] = vote_clusters(study.fused, candidates=candidates, n_jobs=n_jobs)
    with steps.attempt("Stability under resampling"):
        resampled = stability(prepared, labels, n_jobs=n_jobs, **fusion)
        found["stability"] = overruled(resampled, study.suspects)
    found |= _layer_evidence(study, prepared, fusion, steps, n_jobs)
    if cohort.survival is not None:
        found["survival"] = study_outcomes(
            cohort.survival,
            labels,
            steps,
            labels_by_k=found["vote"].labels if "vote" in found else None,
            covariates=design.covariates,
            treatment=design.treatment,
            strata=design.strata,
            reference=design.reference,
            n_jobs=n_jobs,
        )
    if cohort.clinical is not None:
        with steps.attempt("Clinical association", requested=True):
            found["clinical"] = associate(cohort.clinical, labels, n_jobs=n_jobs)
    if design.known is not None:
        with steps.attempt("Comparison with known subtypes", requested=True):
            found["known"] = compare_labels(labels, design.known)
    with steps.attempt("Marker ranking"):
        if nuisances.batch or nuisances.adjust:
            tables = found["marker_tables"] = without_nuisances(tables, nuisances, labels.index)
        found["differential"] = differential(tables, labels, n_jobs=n_jobs)
        found["markers"] = rank_features(
            tables, labels, max_features=_MOST_CLUSTERED, n_jobs=n_jobs
        )
    if design.gene_sets is not None:
        with steps.attempt("Gene set enrichment", requested=True):
            if "markers" not in found:
                raise InputError("there are no markers to test.")
            found["enrichment"] = enrich(
                found["differential"], design.gene_sets, method=study.settings["enrichment"]
            )
    return found


def _layer_evidence(
    study: Results,
    tables: dict[str, Prepared],
    fusion: dict[str, Any],
    steps: Steps,
    n_jobs: int | None,
) -> dict[str, Any]:
    multiplex = study.multiplex
    found: dict[str, Any] = {}
    with steps.attempt("Layer support"):
        found["support"] = layer_support(multiplex, study.labels)
    if len(multiplex) == 1:
        steps.skipped["Comparison of layers"] = "there is only one layer."
        return found
    with steps.attempt("Agreement between layers"):
        found["agreement"] = multiplex.agreement()
    with steps.attempt("Leaving out each layer"):
        if "support" not in found:
            raise InputError(steps.skipped["Layer support"])
        if len(multiplex.nodes) > _MAX_REFIT_SAMPLES:
            raise InputError(
                f"it repeats the fusion for each layer, which a study does for up to "
                f"{_MAX_REFIT_SAMPLES:,} samples. Call leave_one_layer_out for more."
            )
        options = {name: value for name, value in fusion.items() if value is not None}
        if fusion["method"] == "walk":  # it alone takes the layers as they are
            options = {
                name: options[name] for name in ("layer_weights", "restart") if name in options
            }
        else:
            options["fusion"] = partial(_fuse_tables, tables)
        options["layers"] = _layers_to_leave_out(found["support"], steps)
        found["left_out"] = leave_one_layer_out(multiplex, study.labels, n_jobs=n_jobs, **options)
    return found


def _layers_to_leave_out(support: LayerSupport, steps: Steps) -> pd.Index:
    """Those that support some subtype the most, and on which it may therefore rest."""
    best = support.subtypes.max().fillna(-np.inf)
    if len(best) > _MAX_REFIT_LAYERS:
        steps.skipped["Leaving out the other layers"] = (
            f"a study leaves out only the {_MAX_REFIT_LAYERS} layers that support a subtype the "
            "most. Call leave_one_layer_out for more."
        )
    return best.index[best.index.isin(best.nlargest(_MAX_REFIT_LAYERS).index)]


def _fuse_tables(tables: dict[str, Prepared], layers: Multiplex, **options: object) -> Layer:
    kept = {name: tables[name].select(layer.nodes) for name, layer in layers.items()}
    return run(kept, **cast(dict[str, Any], options)).fused
