"""Writing a study's files."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from multiplexwalk.formats.tsv import write_table
from multiplexwalk.graphs.layer import FUSED_NEIGHBORS
from multiplexwalk.report.drawing import Figures, writing_figures
from multiplexwalk.report.result_tables import result_tables
from multiplexwalk.report.results import Results
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.staging import Draft, PathLike, results_folder
from multiplexwalk.runtime.threads import limit_threads


def write_study(study: Results, folder: PathLike | Draft, report: bool, n_jobs: int | None) -> None:
    with results_folder(folder, study.cohort.files.values()) as draft, limit_threads(n_jobs):
        draft.describe("run_study", study.cohort.files, study.parameters)
        if not report:
            _write_data(study, draft)
            return
        with writing_figures(partial(_figures, study), draft, n_jobs) as drawn:
            from multiplexwalk.report.page import page_renderer

            render_page = page_renderer(study, _write_data(study, draft), drawn.failures)
        (draft / "report.html").write_text(render_page(figures=drawn.figures), encoding="utf-8")


def _figures(study: Results) -> Figures:
    from multiplexwalk.report.figures import study_figures

    return study_figures(study)


def _write_data(study: Results, draft: Draft) -> dict[str, pd.DataFrame]:
    """Write all but the report, and return the tables."""
    write_table(study.labels.rename_axis("sample"), draft / "subtypes.tsv")
    tables = result_tables(study)
    write_tables(tables, draft)
    described = tables["sample_evidence"].filter(["subtype", "confidence"])
    network = study.fused.prune(FUSED_NEIGHBORS).with_attributes(described)
    for name in ("fused.graphml", "fused.cx2"):
        network.write(draft / name)
    if study.model:
        study.model.write(draft / "model.mwz")
    return tables


@working("Writing the tables")
def write_tables(tables: Mapping[str, pd.DataFrame], draft: Draft) -> None:
    for name, table in tables.items():
        write_table(table, draft / f"tables/{name}.tsv", index=any(table.index.names))
