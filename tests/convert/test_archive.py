"""`.mwz` files: what they keep, and what is refused."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import multiplexwalk as mw
from tests.convert.conftest import network_with_evidence


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["document.json"])
    change(document, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"document.json": json.dumps(document)}).items():
            archive.writestr(name, content)


def with_array(part, values):
    def change(document, members):
        np.save(stream := io.BytesIO(), values, allow_pickle=True)
        members[document["kinds"][0]["layers"][0]["edges"][part]["$array"]] = stream.getvalue()

    return change


def test_a_fused_network_is_stored_whole_with_how_it_was_made(fused, tmp_path):
    fused.write(path := tmp_path / "fused.mwz")
    back = mw.read_graph(path)
    assert (back == fused, back.info) == (True, fused.info)
    fused.write(tmp_path / "again.mwz")
    assert (tmp_path / "again.mwz").read_bytes() == path.read_bytes()
    fused.write(path, n_neighbors=3)
    assert mw.read_graph(path) == fused.prune(3)


def test_the_record_and_every_type_of_attribute_come_back(tmp_path):
    acc = mw.datasets.load_acc()
    mx = mw.Multiplex.from_features(acc).with_attributes(acc.clinical)
    n = len(mx.nodes)
    mx = mx.with_attributes(
        day=pd.Series(pd.date_range("2020-01-01", periods=n), mx.nodes).iloc[1:],
        grade=pd.Series(pd.Categorical(["b", "a"] * (n // 2), ["b", "a", "c"], True), mx.nodes),
        count=pd.Series([1, 2], mx.nodes[:2]),
        mixed=pd.Series([1, True, "1", [1]], mx.nodes[:4]),
    )
    mx.write(tmp_path / "g.mwz")
    back = mw.read_graph(tmp_path / "g.mwz")
    pd.testing.assert_frame_equal(back.attributes, mx.attributes)
    pd.testing.assert_frame_equal(back.record, mx.record)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document, _: document.update(version=2), "format version 2"),
        (lambda document, _: document.update(content="model"), "holds a 'model'"),
        (lambda document, _: document.pop("kinds"), "'kinds' is missing"),
        (lambda _, members: members.pop("arrays/0.npy"), "not valid .mwz"),
        (with_array("weights", np.array([{}, {}, {}])), "allow_pickle"),
        (with_array("weights", np.array([1, -1, np.nan])), "negative or not finite"),
        (with_array("targets", np.array([0, 1, 99])), "not valid .mwz"),
        (with_array("counts", np.array([9, 0, 0, 0])), "not valid .mwz"),
        (with_array("counts", np.array([3, -3, 3, 0])), "not valid .mwz"),
    ],
)
def test_an_altered_archive_is_refused(multiplex, tmp_path, change, message):
    multiplex.write(path := tmp_path / "g.mwz")
    rewritten(path, change)
    with pytest.raises(mw.InputError, match=message):
        mw.read_graph(path)


def test_no_damage_gives_another_graph(multiplex, tmp_path):
    multiplex.write(path := tmp_path / "g.mwz")
    whole = path.read_bytes()
    for at in range(0, len(whole), 23):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                back = mw.read_graph(path)
            except mw.InputError:
                continue
            assert back == multiplex


def test_options_of_other_formats_are_refused(multiplex, tmp_path):
    with pytest.raises(mw.InputError, match="Leave out view, color and size"):
        multiplex.write(tmp_path / "g.mwz", color="age")
    multiplex.write(tmp_path / "g.mwz")
    with pytest.raises(mw.InputError, match="Leave out directed"):
        mw.read_graph(tmp_path / "g.mwz", directed=True)


def test_a_file_of_format_version_1_stays_readable():
    assert mw.read_graph(Path(__file__).with_name("version1.mwz")) == network_with_evidence()
