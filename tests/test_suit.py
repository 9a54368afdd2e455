import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from test_suit_fit import PICTURES, calibrate, ious

from eyeline.app.cli import main
from eyeline.capture import Frame
from eyeline.config import EyelineError, Settings
from eyeline.config.suit import SEGMENTS
from eyeline.pipeline import Pipeline, draw


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    """Calibrated on another wearer, in another room and light."""
    folder = tmp_path_factory.mktemp("suit")
    assert calibrate(folder).exit_code == 0
    return Settings(suit={"model": folder})


def test_a_walker_is_labelled_inside_the_body_mask_while_the_light_fades(settings):
    image, truth = cv2.imread(PICTURES / "back-walking.jpg"), cv2.imread(PICTURES / "back-walking.png", 0)
    fading = [(image * (1 - n * np.array([0.04, 0.03, 0.02]))).astype(np.uint8) for n in range(10)]
    for scene in Pipeline(settings).run(Frame.from_image(picture, n + 1, n / 15) for n, picture in enumerate(fading)):
        assert np.median(ious(scene.suit_labels, truth)) > 0.7
        assert not scene.suit_labels[scene.labels == 0].any()
    segments = {segment.name: segment for segment in scene.people[0].segments}
    for name in ("head", "torso", "left_forearm", "right_leg"):
        rows, columns = np.nonzero(truth == SEGMENTS.index(name) + 1)
        assert (segments[name].x, segments[name].y) == pytest.approx((columns.mean(), rows.mean()), abs=8)
    assert (draw(scene, ["suit"]) != scene.image).any(axis=2)[truth > 0].mean() > 0.8
    assert (draw(replace(scene, suit_labels=None), ["suit"], (320, 240)) != draw(scene, [], (320, 240))).any()


def test_people_in_other_clothes_have_no_segments(settings, scenes):
    found = list(Pipeline(settings).run(Frame.from_image(s.image, s.number, s.time) for s in scenes[-60::10]))
    assert found[-1].people
    assert not any(person.segments for scene in found for person in scene.people)


def test_the_flag_puts_segments_into_the_results(settings, tmp_path):
    arguments = ["segment", PICTURES / "back.jpg", "--suit", settings.suit.model, "--out", tmp_path]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    (person,) = json.loads((tmp_path / "back.json").read_text())["people"]
    assert {"torso", "left_upper_arm", "right_leg"} <= {segment["name"] for segment in person["segments"]}


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(EyelineError, match="the folder that `eyeline calibrate suit` wrote"):
        Pipeline(Settings(suit={"model": tmp_path}))
