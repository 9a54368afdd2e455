import json
import math

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from eyeline.app.cli import main
from eyeline.config import EyelineError
from eyeline.config.suit import SEGMENTS, Suit
from eyeline.pipeline.segments import measure
from eyeline.pipeline.suit_colours import Mixture, SuitColours
from eyeline.pipeline.suit_fit import fit_suit

PICTURES, DESCRIPTION = ROOT / "tests/suits", ROOT / "docs/suit.toml"
SUIT, BARE_FEET = Suit.load(DESCRIPTION), 9


def pictures(name):
    """The wearer, the empty room and the true labels."""
    images = [cv2.imread(PICTURES / f"{name}{suffix}.jpg") for suffix in ("", "-empty")]
    return *images, cv2.imread(PICTURES / f"{name}.png", cv2.IMREAD_UNCHANGED)


def ious(labels, truth):
    return np.array([((labels == n) & (truth == n)).sum() / ((labels == n) | (truth == n)).sum() for n in range(1, 9)])


def calibrate(out, *more, colours=DESCRIPTION):
    files = [PICTURES / "front.jpg", "--background", PICTURES / "front-empty.jpg", "--colours", colours]
    return CliRunner().invoke(main, ["calibrate", "suit", *map(str, [*files, "--out", out, *more])])


@pytest.mark.parametrize("name", ["front", "back"])
def test_segments_are_named_from_either_side_and_bare_feet_are_no_leg(name):
    image, empty, truth = pictures(name)
    fit = fit_suit(image, empty, SUIT)
    assert fit.front == fit.barefoot == (name == "front")
    assert ious(fit.labels, truth).min() > 0.7
    assert ious(fit.labels, truth).mean() > 0.85
    assert np.count_nonzero(fit.labels[truth == BARE_FEET]) <= 0.1 * (truth == BARE_FEET).sum()


@pytest.mark.parametrize("pair", [("left_upper_arm", "left_leg"), ("right_upper_arm", "right_forearm"), SEGMENTS[6:]])
def test_colours_that_swap_in_em_still_get_the_right_names(pair):
    image, empty, truth = pictures("back")
    described = SUIT.model_dump()
    one, other = (described["segments"][name] for name in pair)
    one["srgb"], other["srgb"] = other["srgb"], one["srgb"]
    assert ious(fit_suit(image, empty, Suit(**described)).labels, truth).min() > 0.7


def test_a_large_photograph_of_another_suit_with_another_exposure_is_labelled_at_its_own_size():
    image, empty, truth = (cv2.resize(p, (1600, 1200), interpolation=cv2.INTER_NEAREST) for p in pictures("back"))
    described = SUIT.model_dump()
    for cloth in described["segments"].values():
        cloth.update({key: cloth[key][::-1] for key in ("srgb", "pattern_srgb") if cloth[key]})
    fit = fit_suit(image[..., ::-1].copy(), (0.8 * empty[..., ::-1]).astype(np.uint8), Suit(**described))
    assert ious(fit.labels, truth).mean() > 0.8


@pytest.mark.parametrize(
    ("hidden", "message"),
    [
        ([5], "the left forearm is hidden"),
        ([4, 6], "the right upper arm and right forearm are hidden"),
        ([8], "the right leg is hidden"),
        ([1], "the head is hidden"),
    ],
)
def test_a_hidden_limb_is_named(hidden, message):
    image, empty, truth = pictures("back")
    gone = cv2.dilate(np.isin(truth, hidden).view(np.uint8), np.ones((5, 5)))
    with pytest.raises(EyelineError, match=message):
        fit_suit(cv2.copyTo(empty, gone, image), empty, SUIT)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda i, e, t: (np.where(t[..., None] > 0, i[..., 1:2] // 4, i), e), "there is no suit"),
        (lambda i, e, t: (e, i), "there is no suit"),
        (lambda i, e, t: (e, e), "nobody is in the picture"),
        (lambda i, e, t: (0 * e, 0 * e), "nobody is in the picture"),
        (lambda i, e, t: (i[:3, :3], e[:3, :3]), "too small"),
        (lambda i, e, t: (i[::3, ::3], e[::3, ::3]), "come closer"),
        (lambda i, e, t: (i, np.roll(e, 6, axis=1)), "the camera moved"),
        (lambda i, e, t: (i, e[:400]), "640x480, the background 640x400"),
        (lambda i, e, t: (i[:320], e[:320]), "beyond the picture's bottom edge"),
    ],
)
def test_an_unusable_picture_is_refused_with_the_cause(change, message):
    with pytest.raises(EyelineError, match=message):
        fit_suit(*change(*pictures("back")), SUIT)


def test_the_command_writes_the_suits_own_labels_and_keeps_earlier_results(tmp_path):
    (colours := tmp_path / "suit.toml").write_text(DESCRIPTION.read_text().replace("label = 5", "label = 200"))
    assert "seen from the front, with bare feet" in calibrate(tmp_path, colours=colours).output
    labels = cv2.imread(tmp_path / "labels.png", cv2.IMREAD_UNCHANGED)
    assert ious(np.where(labels == 200, 5, labels), pictures("front")[2]).mean() > 0.85
    assert cv2.imread(tmp_path / "summary.png").std() > 20
    assert SuitColours.load(tmp_path).labels[4] == 200
    assert "add --overwrite" in calibrate(tmp_path).output
    assert calibrate(tmp_path, "--overwrite").exit_code == 0

    model = json.loads((tmp_path / "colours.json").read_text())
    flat = model["torso"] | {"covariances": np.zeros((2, 3, 3)).tolist()}
    for damaged in ([], model | {"version": 0}, model | {"torso": flat}, model | {"head": 3}, model | {"labels": {}}):
        (tmp_path / "colours.json").write_text(json.dumps(damaged))
        with pytest.raises(EyelineError, match="is damaged"):
            SuitColours.load(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("torso", "trunk", "there is no segment 'trunk'"),
        ("torso", "# torso", "segments.torso is missing"),
        ("label = 2", "label = 1", "head and torso have the same label"),
        ("228", "300", "segments.torso.srgb.1 cannot be 300"),
        ("112, 200, 72", "220, 200, 40", "too alike"),
        ("label = 5", "natural = true, label = 5", "only the head can be natural"),
        ("[segments]", "[segments", "is not valid TOML"),
    ],
)
def test_a_fault_in_the_description_is_named(tmp_path, old, new, message):
    (colours := tmp_path / "suit.toml").write_text(DESCRIPTION.read_text().replace(old, new))
    result = calibrate(tmp_path / "out", colours=colours)
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "out").exists()


@given(st.floats(-math.pi, math.pi), st.integers(30, 60))
def test_an_axis_runs_along_its_limb_away_from_its_joint(angle, length):
    labels, along = np.zeros((200, 200), np.uint8), np.array([math.cos(angle), math.sin(angle)])
    offsets = np.mgrid[:200, :200].T + 0.5 - 100
    labels[80:100, 96:104] = 2
    labels[(abs(offsets @ along - 20 - length / 2) < length / 2) & (abs(offsets @ (along[::-1] * (1, -1))) < 4)] = 7
    _, leg = measure(labels, (10, 20), (2, 2))
    expected = [2 * (100 + reach * along + (10, 20)) for reach in (20 + length / 2, 20, 20 + length)]
    assert leg.name == "left_leg"
    assert leg[1:7] == pytest.approx(np.ravel(expected), abs=3)


def test_a_bent_arm_that_hangs_beside_the_torso_runs_from_shoulder_to_elbow_to_hand():
    labels = np.zeros((120, 100), np.uint8)
    labels[:20, 42:58], labels[20:110, 35:65], labels[22:60, 70:78], labels[60:68, 40:78] = 1, 2, 3, 5
    head, torso, upper_arm, forearm = measure(labels)
    assert head.start_y > head.end_y
    assert torso.start_y < torso.end_y
    assert upper_arm.start_y < upper_arm.end_y
    assert forearm.start_x > forearm.end_x


def test_em_finds_the_means_and_shares_beside_stray_colours():
    rng, means = np.random.default_rng(0), np.array([[0.2, 0.5, 5.5], [0.5, 0.2, 6.0]])
    points = [rng.normal(mean, (0.02, 0.02, 0.2), (count, 3)) for mean, count in zip(means, (3000, 1000), strict=True)]
    fitted = Mixture.around(means + 0.05).fitted(np.vstack([*points, rng.uniform((0, 0, 3), (1, 1, 7), (300, 3))]))
    assert fitted.means == pytest.approx(means, abs=0.02)
    assert fitted.weights == pytest.approx([0.75, 0.25], abs=0.02)
