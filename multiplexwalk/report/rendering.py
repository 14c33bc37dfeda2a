"""Figures to SVG and PDF, in this process or in a second one.

Rendering is pure Python, so threads cannot share it. The second process runs this module, and
starts quickly because it needs nothing but matplotlib.
"""

import gc
import io
import os
import pickle
import string
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.font_manager import FontPath

# A figure's files, by suffix.
type Files = dict[str, bytes]

_USUAL_CHARACTERS = frozenset(f"{string.ascii_letters}{string.digits}{string.punctuation} \n−…■")


class Renderer:
    """Renders figures in this process, and keeps the fonts that it cuts down in `folder`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._cut_fonts: dict[FontPath, tuple[Path, frozenset[str]]] = {}

    def render(self, figure: "Figure") -> Files:
        from matplotlib.backends.backend_svg import FigureCanvasSVG

        FigureCanvasSVG(figure)  # which measures the text for the layout
        svg, pdf = io.BytesIO(), io.BytesIO()
        with warnings.catch_warnings():
            # The browser sets the text, in a font that has the letter.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            # Left to savefig, the layout would cost a whole extra drawing.
            layout: Any = figure.get_layout_engine()
            layout.set(h_pad=0.09)
            layout.execute(figure)
            figure.set_layout_engine(None)
            left_out = ["Date", "Creator", "Format", "Type"]
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(left_out))
            self._use_cut_fonts(figure)
            left_out = ["CreationDate", "Creator", "Producer"]
            figure.savefig(pdf, format="pdf", metadata=dict.fromkeys(left_out))
        return {"svg": svg.getvalue(), "pdf": pdf.getvalue()}

    def _use_cut_fonts(self, figure: "Figure") -> None:
        """To embed a font, matplotlib parses all of it, which takes longer than the drawing."""
        from matplotlib.font_manager import findfont
        from matplotlib.text import Text

        for text in figure.findobj(Text):
            if characters := set(text.get_text()):
                font = findfont(text.get_fontproperties())
                if font not in self._cut_fonts:
                    self._cut_fonts[font] = self._cut(font)
                file, covered = self._cut_fonts[font]
                if characters <= covered:
                    # A copy, as matplotlib's caches have the original as a key.
                    properties = text.get_fontproperties().copy()
                    properties.set_file(file)
                    text.set_fontproperties(properties)

    def _cut(self, font: "FontPath") -> tuple[Path, frozenset[str]]:
        """A file with the font's usual characters, and those that it has."""
        from fontTools import subset

        options = subset.Options(font_number=font.face_index, layout_features=[], legacy_kern=True)
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(_USUAL_CHARACTERS))
        file = Path(self._folder, f"{os.getpid()}-{len(self._cut_fonts)}.ttf")
        with subset.load_font(font, options) as tables:
            subsetter.subset(tables)
            tables.save(file)
            return file, frozenset(map(chr, [*tables.getBestCmap(), ord("\n")]))


class SecondProcess:
    """A `Renderer` in a process of its own. If that fails, figures come back as None."""

    def __init__(self, folder: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )

    def configure(self, settings: dict[str, Any], fonts: list[Any]) -> None:
        """Pass on matplotlib's settings and list of fonts, and wait until it is ready."""
        self._ask((settings, fonts))

    def render(self, figure: "Figure") -> Files | None:
        return self._ask(figure)

    def stop(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.stop()

    def _ask(self, question: object) -> Files | None:
        pipes: Any = self._process
        try:
            pipes.stdin.write(pickle.dumps(question))
            pipes.stdin.flush()
            return pickle.load(pipes.stdout)
        except Exception:  # whatever went wrong, the first process can still do the work
            self.stop()
            return None


def _serve(folder: str) -> None:
    gc.disable()  # the process lasts for one report
    import matplotlib.backends.backend_pdf
    import matplotlib.backends.backend_svg
    import matplotlib.figure
    from matplotlib.font_manager import fontManager

    def answer(files: Files | None) -> None:
        sys.stdout.buffer.write(pickle.dumps(files))
        sys.stdout.buffer.flush()

    settings, fontManager.ttflist = pickle.load(sys.stdin.buffer)
    matplotlib.rcParams.update(settings)
    # Nobody would see a warning here, so its figure is left to the first process.
    warnings.simplefilter("error")
    answer(None)
    renderer = Renderer(folder)
    while True:
        answer(renderer.render(pickle.load(sys.stdin.buffer)))


if __name__ == "__main__":
    _serve(sys.argv[1])
