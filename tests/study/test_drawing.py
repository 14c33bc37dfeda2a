"""A figure's files do not depend on the process that renders it."""

import sys
from concurrent.futures import wait

import matplotlib
import pytest

import multiplexwalk as mw
from multiplexwalk.report import drawing
from multiplexwalk.report.rendering import Renderer


def titled(title):
    return drawing.single((3, 2), lambda ax: ax.set(title=title, xticks=[0, 1], yticks=[]))


def test_the_second_process_gives_the_same_bytes_under_the_users_settings(tmp_path):
    settings = drawing._STYLE | {"svg.image_inline": True, "font.family": "DejaVu Serif"}
    with matplotlib.rc_context(settings | {"pdf.compression": 0}):
        expected = Renderer(str(tmp_path)).render(titled("TGF-β"))
        with drawing._second_process(str(tmp_path), 2) as send:
            assert send(titled("TGF-β")).result() == expected
            # A warning must reach the user, so its figure is handed back.
            cramped = send(titled("x\n" * 30))
            wait([cramped])
            assert cramped.result() is None
    # The Greek letter is not in the font that was cut down, and is embedded all the same.
    assert b"<03b2>" in expected["pdf"]
    assert b"DejaVuSerif" in expected["pdf"]


@pytest.mark.parametrize("executable", ["no-such-python", "false"])
def test_figures_are_written_without_a_second_process(tmp_path, monkeypatch, executable):
    monkeypatch.setattr(sys, "executable", executable)
    wanted = {"plain": lambda: titled("a")}
    with (
        mw.results_folder(tmp_path) as draft,
        drawing.writing_figures(lambda: wanted, draft, n_jobs=2) as drawn,
    ):
        assert not drawn.figures
    assert (tmp_path / "figures/plain.pdf").read_bytes().startswith(b"%PDF")
    assert list(drawn.figures) == ["plain"]
