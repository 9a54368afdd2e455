import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import DEMO

from eyeline.capture import open_source
from eyeline.config import EyelineError
from eyeline.pipeline import Person, find_episodes
from eyeline.session import FORMATS, Session, SessionWriter, export
from eyeline.session.format import packed, unpacked


@pytest.fixture
def stored(scenes):
    """Real scenes, then one with nobody, then one with a high id and no head."""
    nobody = replace(scenes[20], people=(), labels=np.zeros_like(scenes[0].labels))
    headless = replace(scenes[21], people=(Person(300, (1, 2, 3, 4), 0.5),), labels=np.minimum(scenes[0].labels, 1))
    return [*scenes[:20], nobody, headless]


@pytest.fixture
def folder(stored, tmp_path):
    with open_source(DEMO) as source, SessionWriter(tmp_path / "a #1 ?é", source) as writer:
        for scene in stored:
            writer.add(scene)
    return writer.folder


@pytest.fixture
def exported(folder, tmp_path):
    def exported(format, name="out"):
        with Session(folder) as session:
            export(session, format, tmp_path / name)
        return tmp_path / name

    return exported


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=st.sampled_from([0, 1, 65535])))
def test_masks_survive_packing(labels):
    assert (unpacked(packed(labels), *labels.shape[::-1]) == labels).all()


def test_a_session_gives_back_what_was_measured(stored, folder):
    with Session(folder) as session:
        for scene, moment in zip(stored, session, strict=True):
            assert all(getattr(scene, name) == value for name, value in vars(moment).items() if name != "owners")
            assert (session.mask(moment) == scene.mask).all()
        assert session.episodes() == find_episodes(stored) != []
    assert sorted(path.name for path in folder.iterdir()) == ["episodes.json", "manifest.json", "session.sqlite"]


def test_a_session_is_never_overwritten(folder):
    with open_source(DEMO) as source, pytest.raises(EyelineError, match="never overwritten"):
        SessionWriter(folder, source)
    with Session(folder) as session, pytest.raises(EyelineError, match="part of a session"):
        export(session, "csv", folder / "session.sqlite")


def test_csv(stored, exported):
    rows, person = table(exported("csv")), stored[0].people[0]
    assert len(rows) == sum(len(scene.people) or 1 for scene in stored)
    names = [
        "frame",
        "time",
        "person",
        "x",
        "y",
        "z",
        "yaw",
        "pitch",
        "facing",
        "target",
        "head_x",
        "head_y",
        "head_w",
        "head_h",
    ]
    first = [1, 0.0, 1, *person.position, person.yaw, person.pitch, person.facing, person.target, *person.head_box]
    assert [rows[0][name] for name in names] == list(map(str, first))
    assert [rows[-2][name] for name in names] == ["21", "1.0", *[""] * 12]
    assert (rows[-1]["person"], rows[-1]["yaw"], rows[-1]["target"]) == ("300", "", "unknown")


def test_events(exported):
    rows = [[row[name] for name in ("kind", "person", "target", "start", "end")] for row in table(exported("events"))]
    assert ["mutual", "1", "3", "0.0", "1.0"] in rows


def test_mot_counts_pixels_from_one(exported):
    assert np.loadtxt(exported("mot"), delimiter=",")[-1].tolist() == [22, 300, 2, 3, 3, 4, 0.5, -1, -1, -1]


def test_masks(stored, exported):
    out = exported("masks")
    for scene in stored:
        assert (cv2.imread(str(out / f"{scene.number:06}.png"), cv2.IMREAD_UNCHANGED) == scene.mask).all()
    with pytest.raises(EyelineError, match="new or empty"):
        exported("masks")


def test_a_newer_format_is_refused(folder):
    (folder / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(EyelineError, match="newer Eyeline"):
        Session(folder)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["manifest.json", "session.sqlite"])
def test_damage_is_named_and_leaves_no_half_export(folder, exported, name, format):
    (folder / name).write_bytes((folder / name).read_bytes()[: (folder / name).stat().st_size // 2])
    with pytest.raises(EyelineError, match="damaged"):
        exported(format)
    assert list(folder.parent.iterdir()) == [folder]
