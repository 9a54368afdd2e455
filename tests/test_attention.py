from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sessions import angles

from eyeline.calibration import Camera
from eyeline.config import Settings
from eyeline.config.settings import AttentionSettings
from eyeline.pipeline.attention import Chooser, direction
from eyeline.pipeline.episodes import Endings, episodes_of

SETTINGS = AttentionSettings()


def head(position, toward, uncertainty=8, range_error=0.2, pixels=40, rest=None):
    now, usual = (angles(position, np.subtract(aim, position)) for aim in (toward, rest or toward))
    return [*position, range_error, *now, uncertainty, pixels, *usual]


def named(*heads, **settings):
    choose = Chooser(Settings(**settings), Camera.from_fov(640, 480, 90))
    return [target for target, _ in choose(range(1, len(heads) + 1), np.array(heads, float))]


@given(st.tuples(st.floats(-5, 5), st.floats(-3, 3), st.floats(0.3, 9)), st.floats(-179, 179), st.floats(-80, 80))
def test_direction_inverts_the_definition_of_the_angles(position, yaw, pitch):
    pointing = direction(*position, yaw, pitch)
    assert np.linalg.norm(pointing) == pytest.approx(1)
    assert angles(position, pointing) == pytest.approx([yaw, pitch], abs=1e-6)


def test_depth_decides_between_people_who_line_up_in_the_picture():
    a, near, far = (-1, 0, 3), (0.4, 0, 2), (1, 0, 5)
    assert named(head(a, far), head(near, (0, 0, 0)), head(far, (5, 0, 5))) == [3, "camera", "elsewhere"]
    assert named(head(a, near), head(near, a), head(far, near)) == [2, 1, 2]


def test_an_unsure_tiny_or_unseen_head_has_no_target():
    a, b = (-1, 0, 3), (1, 0, 3)
    assert named(head(a, b, uncertainty=60), head(b, a, pixels=6), [np.nan] * 10) == ["unknown"] * 3


def test_uncertain_ranges_widen_what_counts_as_a_look():
    a, b, past = (-0.4, 0, 5), (0.4, 0, 5), (0.4, 0, 5.7)
    assert named(head(a, past, range_error=0.01), head(b, a, range_error=0.01))[0] == "elsewhere"
    assert named(head(a, past, range_error=0.4), head(b, a, range_error=0.4))[0] == 2


def test_the_camera_can_be_left_out():
    assert named(head((0, 0, 2), (0, 0, 0)), attention={"camera": False}) == ["elsewhere"]


@pytest.mark.parametrize(
    "place",
    [
        {"position": (1.5, 0, 3)},
        {"area": (0.7, 0.45, 0.1, 0.1), "distance": 3.35},
        {"area": (0.7, 0.45, 0.1, 0.1)},
        {"room": (1.5, 2.6, 0.5)},
    ],
)
def test_a_named_target_competes_with_people(place):
    room = {"targets": [{"name": "screen", **place}], "camera": {"height": 2, "tilt": 30}}
    a, screen, aside, between = (-0.5, 0, 3), (1.5, 0, 3), (-0.5, 0, 1), (0.5, 0, 3)
    assert named(head(a, screen), head(aside, a), **room) == ["screen", 1]
    assert named(head(a, (-3, 0, 3)), **room) == ["elsewhere"]
    assert named(head(a, screen, range_error=0.03), head(between, a, range_error=0.03), **room) == [2, 1]


def test_a_target_may_be_behind_the_camera_or_long():
    behind, shelf = (
        {"name": "door", "position": (3, 0, -2)},
        {"name": "shelf", "area": (0.5, 0.4, 0.5, 0.1), "distance": 6},
    )
    found = [
        named(head((-1, 0, 3), aim), targets=[behind, shelf])[0]
        for aim in [(3, 0, -2), (0.3, -0.4, 5.4), (5, -0.4, 5.4)]
    ]
    assert found == ["door", "shelf", "shelf"]


def test_a_head_that_turns_part_of_the_way_from_its_rest_finds_its_target():
    a, b, ahead = (0, 0, 4), (1.5, 0, 4), (0, 0, 3)
    short = tuple(np.add(a, (np.sin(np.radians(61)), 0, -np.cos(np.radians(61)))))
    assert named(head(a, short, rest=ahead), head(b, a))[0] == named(head(a, b, rest=ahead), head(b, a))[0] == 2
    assert named(head(a, short), head(b, a))[0] == "elsewhere"


def episodes(*scripts, fps=10, gap_at=None):
    """Each script has a sign for each frame: a person's number, c for the camera, or a dot."""
    names = {".": "elsewhere", "c": "camera"}
    moments = [
        (
            i / fps + 5 * (i >= (gap_at or np.inf)),
            {p: names.get(s) or int(s) for p, s in enumerate(signs, 1)},
            i == gap_at,
        )
        for i, signs in enumerate(zip(*scripts, strict=True))
    ]
    return [
        (e.kind, e.person, e.target, round(e.start * fps), round(e.end * fps)) for e in episodes_of(moments, SETTINGS)
    ]


@pytest.mark.parametrize(
    ("script", "looks"),
    [
        (".22....", []),
        (".222...", [(2, 1, 4)]),
        ("222..222", [(2, 0, 8)]),
        ("222...222", [(2, 0, 3), (2, 6, 9)]),
        ("2223222ccc", [(2, 0, 7), ("camera", 7, 10)]),
        ("22232323222", [(2, 0, 11)]),
        ("22232333333", [(2, 0, 5), (3, 5, 11)]),
    ],
)
def test_looks(script, looks):
    assert episodes(script) == [("look", 1, *look) for look in looks]


def test_one_bad_frame_breaks_no_look_even_at_a_low_rate():
    assert episodes("22.22..22", fps=3) == [("look", 1, 2, 0, 5), ("look", 1, 2, 7, 9)]


def test_downtime_ends_a_look():
    assert episodes("22222222", gap_at=4) == [("look", 1, 2, 0, 4), ("look", 1, 2, 54, 58)]


def test_a_look_never_reaches_across_downtime_however_slow_the_frames():
    moments = [(0, {1: 2}, False), (2, {1: 2}, False), (2.5, {1: 2}, True), (9, {1: 2}, False)]
    assert [look.end for look in episodes_of(moments, SETTINGS)] == [2.25, 9.5]


@given(
    st.lists(
        st.tuples(*(st.sampled_from(f"{others}4.") for others in ("23", "13", "12")), st.integers(1, 9)), max_size=30
    ),
    st.integers(1, 90),
)
def test_a_running_source_gives_each_final_episode_once(script, gap_at):
    rows = [
        {p: "elsewhere" if s == "." else int(s) for p, s in enumerate(row[:3], 1)}
        for row in script
        for _ in range(row[3])
    ]
    moments, endings = [(i / 20 + (i >= gap_at), row, i == gap_at) for i, row in enumerate(rows)], Endings(SETTINGS)
    given = [e for time, row, gap in moments for e in endings.add(time, row, after_gap=gap)] + endings.close()
    assert Counter(given) == Counter(episodes_of(moments, SETTINGS))


def test_mutual_and_joint():
    shared = [e for e in episodes("..22222222", "11111.....", "....222...") if e[0] != "look"]
    assert shared == [("mutual", 1, 2, 2, 5), ("joint", 1, 2, 4, 7), ("joint", 3, 2, 4, 7)]
    assert {e[0] for e in episodes("cccc", "cccc")} == {"look"}


@given(st.text("234.", max_size=80))
def test_a_persons_looks_never_overlap_and_end_on_their_target(script):
    looks = episodes(script)
    assert all(a[4] <= b[3] for a, b in pairwise(looks))
    assert all(end - start >= 3 and script[end - 1] == str(target) for _, _, target, start, end in looks)
