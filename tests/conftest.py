from pathlib import Path

import pandas as pd
import pytest

REFERENCE = Path(__file__).parent / "reference"


@pytest.fixture(scope="session")
def reference():
    """Read `tests/reference/NAME.tsv`, by default with its first column as the index."""

    def read(name, index_col=0):
        return pd.read_csv(REFERENCE / f"{name}.tsv", sep="\t", index_col=index_col)

    return read
