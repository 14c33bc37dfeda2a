"""The notebooks run from top to bottom, and are stored with their figures."""

import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
OFFLINE = """
import functools, multiplexwalk as mw
mw.datasets.fetch_human_multiplex = functools.partial(mw.datasets.fetch_human_multiplex, {folder!r})
"""


def outputs(notebook):
    return [output for cell in notebook["cells"] for output in cell.get("outputs", [])]


def count_figures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


def test_there_are_five():
    assert len(NOTEBOOKS) == 5


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws_the_figures_that_it_stores(path, tmp_path, human_files):
    nbclient = pytest.importorskip("nbclient")
    nbformat = pytest.importorskip("nbformat")
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(OFFLINE.format(folder=str(human_files))))
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert count_figures(notebook) == count_figures(json.loads(path.read_text("utf-8"))) > 0
    assert not [output for output in outputs(notebook) if "Warning" in output.get("text", "")]
