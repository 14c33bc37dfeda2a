import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from tests.prediction.cohorts import model_of

# A version-1 model, some patients, and where it placed them. Never write these again: every later
# release must open this very file.
FROZEN = Path(__file__).parent / "version1"


@pytest.fixture
def path(model, tmp_path):
    model.write(tmp_path / "model.mwz")
    return tmp_path / "model.mwz"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def replace_member(path, name, content):
    parts = members(path) | {name: content}
    with zipfile.ZipFile(path, "w") as archive:
        for own, data in parts.items():
            archive.writestr(own, data)


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def test_a_saved_model_is_the_same_model(model, path, new, tmp_path):
    again = mw.read_model(path)
    for name in ("sizes", "accuracy", "risks"):
        pd.testing.assert_series_equal(getattr(again, name), getattr(model, name))
    found, expected = again.predict(new[0]), model.predict(new[0])
    pd.testing.assert_frame_equal(found.table, expected.table, rtol=1e-12)
    again.write(tmp_path / "again.mwz")
    assert (tmp_path / "again.mwz").read_bytes() == path.read_bytes()


def test_the_file_holds_no_pickle_no_sample_id_and_no_profile(path, training):
    parts = members(path)
    assert not any(b"OLD-" in data for data in parts.values())
    del parts["mimetype"]
    assert len(json.dumps(json.loads(parts.pop("document.json")))) < 10_000
    arrays = [np.load(io.BytesIO(data), allow_pickle=False) for data in parts.values()]
    assert not any(len(training[1]) in array.shape for array in arrays)
    for table in training[0].values():
        width = table.shape[1]
        stored = [a if a.shape[-1] == width else a.T for a in arrays if width in a.shape]
        stored = np.vstack(stored)
        scores = (table - table.mean()) / table.std()
        assert np.abs(stored[:, None] - table.to_numpy()).max(axis=2).min() > 0.5
        assert abs(np.corrcoef(stored, scores)[: len(stored), len(stored) :]).max() < 0.9


def test_a_subtype_too_small_to_hide_its_patients_is_left_out(training):
    tables, labels = training[0], training[1].copy()
    labels.iloc[:2] = "rare"
    with pytest.warns(mw.DataWarning, match="give away: 'rare'"):
        model = model_of(tables, labels)
    assert model.sizes.index.tolist() == ["basal", "her2", "luminal"]


def test_a_file_of_version_1_opens_and_predicts():
    def read(name):
        return pd.read_csv(FROZEN / f"{name}.tsv", sep="\t", index_col=0)

    assert json.loads(members(FROZEN / "model.mwz")["document.json"])["version"] == 1
    model = mw.read_model(FROZEN / "model.mwz")
    placed = model.predict({name: read(name) for name in ("counts", "mirna", "traits")})
    assert placed.labels.tolist() == ["basal", "her2", "luminal"] * 2
    pd.testing.assert_frame_equal(placed.table, read("placed"), atol=1e-5)
    assert model.risks.idxmax() == "basal"


def test_a_newer_version_asks_for_an_upgrade(path):
    document = json.loads(members(path)["document.json"]) | {"version": 99, "layers": None}
    replace_member(path, "document.json", json.dumps(document))
    with pytest.raises(mw.InputError, match=r"model\.mwz.*version 99.*Upgrade multiplexwalk"):
        mw.read_model(path)


def unknown_compression(data):
    place = data.rindex(b"PK\x01\x02") + 10
    return data[:place] + b"\xf7" + data[place + 1 :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "cut short"),
        (lambda data: data[: len(data) // 2], "cut short|file is whole"),
        (lambda data: pickle.dumps({"sizes": [1]}), "not .mwz at all"),
        (lambda data: data[:400] + bytes(20) + data[420:], "file is whole"),
        (unknown_compression, "not valid .mwz"),
    ],
)
def test_a_damaged_file_is_named(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(mw.InputError, match=rf"model\.mwz.*({message})"):
        mw.read_model(path)


@pytest.mark.parametrize(
    ("array", "message"), [(np.zeros(7), "do not go together"), (np.array([{}]), "allow_pickle")]
)
def test_a_wrong_array_is_refused(path, array, message):
    name = json.loads(members(path)["document.json"])["layers"][0]["units"]["means"]["$array"]
    replace_member(path, name, npy(array))
    with pytest.raises(mw.InputError, match=message):
        mw.read_model(path)


def test_a_model_is_only_written_as_mwz(model, tmp_path):
    with pytest.raises(mw.InputError, match=r"must end in \.mwz"):
        model.write(tmp_path / "model.pkl")
    assert not list(tmp_path.iterdir())
