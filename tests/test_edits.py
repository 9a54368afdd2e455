import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import eyeline, write_video
from support.sessions import looks, scripted

from eyeline.config import EyelineError
from eyeline.session import Session, blocks

SCREEN = {"name": "screen", "position": (-1.5, -2, 4)}


@pytest.fixture
def session(tmp_path):
    """The person in seat b is track 2 and then track 3."""
    with Session(scripted(tmp_path / "s", "a:bbbbbbbbbbssssss", "b:aaaaa           ", "b:     aaaaa......")) as session:
        yield session


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from("bc.? "), st.sampled_from("ac.? "), st.sampled_from("ab "), st.integers(1, 7)),
        min_size=1,
        max_size=25,
    ),
    st.integers(1, 60),
    st.sampled_from([3, 10, 30]),
)
def test_scoring_again_gives_what_was_found_while_recording(script, gap_at, fps):
    tracks = [f"{seat}:" + "".join(row[index] * row[3] for row in script) for index, seat in enumerate("abc")]
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "FRAMES", 17)
        with Session(scripted(Path(home, "s"), *tracks, gap_at=gap_at, fps=fps)) as session:
            recorded = session.episodes(), session.spans, session.duration
            session.edit("settings", values={"attention.tolerance": 9.01})
            assert session.plan.rescores and (session.episodes(), session.spans, session.duration) == recorded


def test_a_merge_joins_looks_rows_and_masks_and_leaves_the_measurements(session):
    measured = (session.folder / "session.sqlite").read_bytes()
    assert looks(session) == [(1, 2, 0, 5), (1, 3, 5, 10), (2, 1, 0, 5), (3, 1, 5, 10)]
    session.edit("name", person=3, name=" Ben ")
    session.edit("merge", person=3, other=2)
    with Session(session.folder) as again:
        assert looks(again) == [(1, 2, 0, 10), (2, 1, 0, 10)] and looks(again, "mutual") == [(1, 2, 0, 10)]
        assert (again.people, again.names) == ([1, 2], {2: "Ben"})
        assert all([p.id for p in m.people] == np.unique(again.mask(m))[1:].tolist() == [1, 2] for m in again)
    assert (session.folder / "session.sqlite").read_bytes() == measured
    assert session.undo().kind == "merge" and (session.people, session.names) == ([1, 2, 3], {3: "Ben"})


def test_tracks_that_meet_in_a_frame_give_one_row_and_one_mask(session):
    session.edit("merge", person=2, other=1)
    moment = session.moment_at(0)
    assert [p.id for p in moment.people] == [1] and np.count_nonzero(session.mask(moment) == 1) == 2 * 30 * 90


def test_split_swap_and_ignore(session):
    session.edit("split", person=1, start=0.5)
    assert looks(session) == [(1, 2, 0, 5), (2, 1, 0, 5), (3, 4, 5, 10), (4, 3, 5, 10)]
    session.undo()
    session.edit("swap", person=1, other=3, start=0.5)
    assert [(p.id, p.position[0]) for p in session.moment_at(0.5).people] == [(1, 1.5), (3, -1.5)]
    assert [(p.id, p.position[0]) for p in session.moment_at(0.5, -1).people] == [(1, -1.5), (2, 1.5)]
    session.undo()
    session.edit("ignore", person=2)
    assert looks(session) == [(1, 3, 5, 10), (3, 1, 5, 10)] and session.mask(session.moment_at(0)).max() == 1


def test_a_correction_reaches_rows_and_episodes_and_outlasts_other_edits(session):
    session.edit("look", person=3, target="camera", start=0.8, end=1.4)
    session.edit("look", person=1, target=3, start=0.6, end=1.2, replaces=(0.5, 1.0))
    assert looks(session) == [(1, 2, 0, 5), (1, 3, 6, 12), (2, 1, 0, 5), (3, 1, 5, 8), (3, "camera", 8, 14)]
    session.edit("merge", person=3, other=2)
    assert looks(session) == [(1, 2, 0, 5), (1, 2, 6, 12), (2, 1, 0, 8), (2, "camera", 8, 14)]
    assert [m.people[1].target for m in session] == [1] * 8 + ["camera"] * 6 + ["elsewhere"] * 2


def test_settings_score_again_without_the_video(session):
    session.edit("settings", values={"targets": [SCREEN], "attention.shortest_look": 0.6})
    assert looks(session) == [(1, "screen", 10, 16)]
    room = {"name": "screen", "room": (-1.5, 4, 3)}
    session.edit("settings", values={"targets": [room], "camera.tilt": 0, "camera.height": 1})
    assert looks(session) == [(1, "screen", 10, 16)]
    session.edit("settings", values={"camera.tilt": -60})
    assert looks(session) == [] and session.moment_at(0).floor.tilt == -60
    session.edit("settings", values={"ignore": [{"area": (0.5, 0, 0.5, 1)}]})
    assert session.people == [1]


def test_whom_a_region_hid_never_comes_back_as_someone_else(session):
    for kind, fields in [("split", {"person": 1, "start": 0.5}), ("participants", {"count": 2})]:
        session.edit("settings", values={"ignore": [{"area": (0.5, 0, 0.5, 1)}]})
        session.edit(kind, **fields)
        session.edit("settings", values={"ignore": []})
        places = {(p.id, p.position) for moment in session for p in moment.people}
        assert len(places) == len(session.people)
    with pytest.raises(EyelineError, match="undo that"):
        session.edit("participants", count=3)


def test_a_correction_follows_its_target_and_leaves_downtime_out(tmp_path):
    with Session(scripted(tmp_path / "s", "a:" + "." * 10, "b:" + "." * 10, gap_at=5)) as session:
        session.edit("settings", values={"targets": [SCREEN]})
        session.edit("look", person=1, target="screen", start=0, end=6)
        session.edit("look", person=2, target=1, start=0, end=0.4)
        session.edit("settings", values={"targets": [SCREEN | {"name": "tv"}]})
        assert looks(session) == [(1, "tv", 0, 5), (1, "tv", 55, 60), (2, 1, 0, 4)]
        session.edit("settings", values={"ignore": [{"area": (0, 0, 0.5, 1)}]})
        assert looks(session) == [] and session.moment_at(0).people[0].target == "elsewhere"


def test_participants_are_numbered_from_the_left(tmp_path):
    tracks = (
        "b:aaaa            ",
        "a:bbbbbb          ",
        "b:     aaaaaaaaaaa",
        "c:   aa           ",
        "a:        bbbbbbbb",
    )
    with Session(scripted(tmp_path / "s", *tracks)) as session:
        session.edit("participants", count=2)
        assert session.edits[-1].ids == {1: 2, 2: 1, 3: 2, 4: 0, 5: 1}
        assert {(p.id, p.position[0]) for moment in session for p in moment.people} == {(1, -1.5), (2, 1.5)}


def test_clothes_tell_participants_apart_who_change_places(stage, tmp_path):
    first, second = stage((1, 200, 40, 0.9), (3, 440, 40, 0.9)), stage((3, 200, 40, 0.9), (1, 440, 40, 0.9))
    video = write_video(tmp_path / "v.mp4", [first] * 10 + [stage()] * 25 + [second] * 15)
    assert (
        eyeline("analyze", video, "--out", tmp_path, "--set", "tracking.memory=0", "--participants", 2).returncode == 0
    )
    with Session(tmp_path / "v") as session:
        orders = [[p.id for p in sorted(session.moment_at(t).people, key=lambda p: p.box[0])] for t in (0.3, 9)]
        assert len(session.edits[0].ids) == 4 and sorted(orders) == [[1, 2], [2, 1]]


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("merge", {"person": 9, "other": 1}, "no person 9"),
        ("merge", {"person": 1, "other": 1}, "two people"),
        ("split", {"person": 2, "start": 1.2}, "both before and after"),
        ("name", {"person": 1, "name": "Camera"}, "cannot be a name"),
        ("name", {"person": 1, "name": "a\0b"}, "control characters"),
        ("look", {"person": 1, "target": "door", "start": 0, "end": 1}, "no target 'door'"),
        ("look", {"person": 1, "target": 2, "start": 1, "end": 0.5}, "must come after"),
        ("look", {"person": 1, "target": 2, "start": 1, "end": 50}, "after the session"),
        ("settings", {"values": {"camera.fov": 50}}, "needs a new pass"),
        ("settings", {"values": {"targets": [{"name": "x", "room": (0, 1, 1)}]}}, "height and tilt"),
        ("remove note", {"time": 1}, "no such note"),
    ],
)
def test_a_wrong_edit_is_named_and_not_stored(session, kind, fields, message):
    with pytest.raises(EyelineError, match=message):
        session.edit(kind, **fields)
    assert not (session.folder / "edits.jsonl").exists()


def test_an_edit_that_was_cut_off_costs_no_other(session):
    session.edit("note", time=1, text="first")
    with (session.folder / "edits.jsonl").open("a") as file:
        file.write('{"kind":"no')
    with Session(session.folder) as other:
        other.edit("note", time=0.5)
    session.edit("note", time=1.2, text="last")
    assert session.notes == [(0.5, ""), (1, "first"), (1.2, "last")]
    assert all(map(json.loads, (session.folder / "edits.jsonl").read_text().splitlines()))


def test_rescore_takes_only_what_it_is_given(session, tmp_path):
    session.edit("settings", values={"attention.shortest_look": 0.6})
    (tmp_path / "room.toml").write_text('camera.fov = 50\n[[targets]]\nname = "screen"\nposition = [-1.5, -2, 4]')
    result = eyeline("rescore", session.folder, "--config", tmp_path / "room.toml", "--participants", 2)
    assert "2 people" in result.stdout and "person 1 looked at screen" in result.stdout
    with Session(session.folder) as again:
        assert again.settings.attention.shortest_look == 0.6
