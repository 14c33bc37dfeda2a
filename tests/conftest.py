import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCE = Path(__file__).parent / "reference"
BROWSER_FLAGS = ["gpu", "quic", "background-networking", "component-update", "sync"]


@pytest.fixture(scope="session")
def reference():
    """Read `tests/reference/NAME.tsv`, by default with its first column as the index."""

    def read(name, index_col=0):
        return pd.read_csv(REFERENCE / f"{name}.tsv", sep="\t", index_col=index_col)

    return read


@pytest.fixture(scope="session")
def human_files(tmp_path_factory):
    """A folder like that of `fetch_human_multiplex`: real symbols, joined by simulated edges."""
    from multiplexwalk.datasets.downloads import _CHECKSUMS
    from multiplexwalk.gene_ids.hgnc import gene_table

    ras = "PTPN11 KRAS SOS1 RAF1 SHOC2 NRAS CBL RIT1 LZTR1 SOS2 MRAS RRAS2 MAP2K1 MAP2K2 BRAF"
    others = [name for name in list(gene_table().full_names)[::90] if name not in ras.split()]
    genes = np.array([*ras.split(), "AARS", "TTN", *others][:450])
    folder, rng = tmp_path_factory.mktemp("human"), np.random.default_rng(0)
    for name in sorted(_CHECKSUMS.keys() - {"DaG-association.tsv"}):
        sources = np.tile(np.arange(len(genes)), 3)
        mates = sources // 15 * 15 + rng.integers(15, size=len(sources))
        anywhere = rng.integers(len(genes), size=len(sources))
        targets = np.where(rng.random(len(sources)) < 0.8, mates, anywhere)
        edges = pd.DataFrame({"A": genes[sources], "B": genes[targets]})
        edges.to_csv(folder / name, sep="\t", index=False, header=not name.startswith("m01"))
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{flag}" for flag in BROWSER_FLAGS)]
        yield playwright.chromium.launch(executable_path=program, args=flags)
