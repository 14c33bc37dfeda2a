import gzip

import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, gzipped if its name says so, and return the path."""

    def save(content, name="table.txt", encoding="utf-8"):
        data = content if isinstance(content, bytes) else content.encode(encoding)
        path = tmp_path / name
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return save
