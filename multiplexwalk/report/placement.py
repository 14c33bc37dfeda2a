"""The files and the page of a placement of new patients."""

import pandas as pd

from multiplexwalk.checks import require_type
from multiplexwalk.formats.tsv import write_table
from multiplexwalk.prediction.result import Assignment
from multiplexwalk.report.drawing import writing_figures
from multiplexwalk.report.folder import write_tables
from multiplexwalk.report.result_tables import found_tables
from multiplexwalk.runtime.staging import Draft, PathLike, results_folder


def write_assignment(
    assignment: Assignment, folder: PathLike | Draft, *, survival: pd.DataFrame | None = None
) -> None:
    """Write where new patients were placed, with any validation, as tables and a report.

    The files are `subtypes.tsv`, `report.html`, `tables/`, `figures/` and `run.json`, and go
    through `results_folder`.

    Parameters
    ----------
    assignment
        The result of `SubtypeModel.predict` or `assign`.
    folder
        The folder, which is made if need be; or a `Draft`, to publish them with other files.
    survival
        The follow-up with which it was validated, for the figures.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> cohort = mw.datasets.planted_groups(60, (20,), 2, separation=12)
    >>> mw.write_assignment(mw.assign(cohort, cohort, cohort.labels), "placed")
    >>> sorted(path.name for path in Path("placed").iterdir())
    ['report.html', 'run.json', 'subtypes.tsv', 'tables']
    """
    from multiplexwalk.report.templates import MAX_LISTED, template
    from multiplexwalk.view.style import category_colors

    require_type(assignment, Assignment, "the result of predict or assign")
    patients, tables = assignment.table, found_tables(assignment)
    colors, figures = category_colors(assignment.probabilities.columns), dict[str, str]()
    with results_folder(folder) as draft:
        draft.describe("predict", {}, {"scales": assignment.scales})
        write_table(patients, draft / "subtypes.tsv")
        write_tables(tables, draft)
        if assignment.survival:
            from multiplexwalk.report.figures import survival_figures

            wanted = survival_figures(assignment.survival, survival, assignment.labels, colors)
            # Two figures are done before a second process could start.
            with writing_figures(lambda: wanted, draft, n_jobs=1) as drawn:
                figures = drawn.figures
        page = template("placement.html", colors).render(
            placed=assignment, patients=patients, tables=tables, figures=figures, limit=MAX_LISTED
        )
        (draft / "report.html").write_text(page, encoding="utf-8")
