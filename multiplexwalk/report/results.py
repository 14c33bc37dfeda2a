"""All that a study found, which its report and its files tell."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.omics.cohort import Cohort
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.prediction.model import SubtypeModel
from multiplexwalk.subtypes.clinical import LabelAgreement
from multiplexwalk.subtypes.clustering import Subtypes
from multiplexwalk.subtypes.contrasts import marker_scores
from multiplexwalk.subtypes.diagnostics import LayerSupport
from multiplexwalk.subtypes.resampling import Stability
from multiplexwalk.subtypes.vote import Vote
from multiplexwalk.survival.outcomes import SIGNIFICANT, Outcomes

# A subtype is suspect if a technical factor explains this share of variance, at this corrected p.
MIN_EXPLAINED = 1 / 3
MAX_SUSPECT_PVALUE = 0.05
_TOP_MARKERS = 5


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """The fields of a `Study`."""

    cohort: Cohort
    settings: dict[str, Any]
    multiplex: Multiplex
    fused: Layer
    subtypes: Subtypes
    warnings: list[str]
    skipped: dict[str, str]
    artefact_tests: pd.DataFrame = field(default_factory=pd.DataFrame)
    vote: Vote | None = None
    stability: Stability | None = None
    agreement: pd.DataFrame | None = None
    support: LayerSupport | None = None
    left_out: pd.DataFrame | None = None
    survival: Outcomes | None = None
    clinical: pd.DataFrame | None = None
    known: LabelAgreement | None = None
    differential: pd.DataFrame | None = None
    markers: pd.DataFrame | None = None
    marker_tables: dict[str, FeatureMatrix] | None = None
    enrichment: pd.DataFrame | None = None
    model: SubtypeModel | None = None

    @property
    def labels(self) -> pd.Series:
        """Each sample's subtype."""
        return self.subtypes.labels

    @cached_property
    def top_markers(self) -> pd.DataFrame | None:
        """Each subtype's rows of `differential` for its five best high and low features."""
        if self.differential is None:
            return None
        table = self.differential[self.differential["fdr"] < SIGNIFICANT]
        table = table.iloc[np.argsort(-marker_scores(table).abs().to_numpy(), kind="stable")]
        best = table.groupby(["subtype", table["auc"] < 0.5]).head(_TOP_MARKERS)
        return best.sort_values(
            ["subtype", "auc"], ascending=[True, False], kind="stable", ignore_index=True
        )

    @property
    def suspects(self) -> pd.DataFrame:
        """The rows of `artefact_tests` in which a technical factor explains a subtype, if any."""
        return self.artefact_tests[self.artefact_tests["suspect"]].drop(columns="suspect")

    @property
    def parameters(self) -> dict[str, Any]:
        """The settings as given, and what the defaults came to, as run.json records them."""
        return self.settings | {
            "n_clusters": self.subtypes.n_clusters,
            "layers": {name: layer.info for name, layer in self.multiplex.items()},
            "fusion": self.fused.info,
            "stable": self.stability.stable if self.stability else None,
            "suspects": self.suspects[["subtype", "kind", "name"]].to_dict("records"),
        }
