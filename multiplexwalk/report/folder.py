"""Writing a study's files."""

from collections.abc import Mapping

import pandas as pd

from multiplexwalk.formats.tsv import write_table
from multiplexwalk.graphs.layer import FUSED_NEIGHBORS
from multiplexwalk.report.result_tables import result_tables
from multiplexwalk.report.results import Results
from multiplexwalk.runtime.staging import Draft, PathLike, results_folder


def write_study(study: Results, folder: PathLike | Draft, report: bool) -> None:
    with results_folder(folder, study.cohort.files.values()) as draft:
        draft.describe("run_study", study.cohort.files, study.parameters)
        write_table(study.labels.rename_axis("sample"), draft / "subtypes.tsv")
        tables = result_tables(study)
        write_tables(tables, draft)
        described = tables["sample_evidence"].filter(["subtype", "confidence"])
        network = study.fused.prune(FUSED_NEIGHBORS).with_attributes(described)
        for name in ("fused.graphml", "fused.cx2"):
            network.write(draft / name)
        if study.model:
            study.model.write(draft / "model.mwz")
        if report:
            from multiplexwalk.report.drawing import write_figures
            from multiplexwalk.report.figures import study_figures
            from multiplexwalk.report.page import render_page

            figures, failures = write_figures(study_figures(study), draft)
            page = render_page(study, tables, figures, failures)
            (draft / "report.html").write_text(page, encoding="utf-8")


def write_tables(tables: Mapping[str, pd.DataFrame], draft: Draft) -> None:
    for name, table in tables.items():
        write_table(table, draft / f"tables/{name}.tsv", index=any(table.index.names))
