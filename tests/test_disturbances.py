"""Light, camera shake and things that never move must not make or lose a person."""

import cv2
import numpy as np
import pytest

from eyeline.capture import Frame
from eyeline.pipeline import Pipeline
from eyeline.pipeline.detect import Detection, Sighting, View
from eyeline.pipeline.track import Tracker


def shifted(image, x, y):
    return cv2.warpAffine(image, np.array([[1.0, 0, x], [0, 1, y]]), image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


DISTURBANCES = {
    "light on": lambda image, i: cv2.convertScaleAbs(image, alpha=0.35) if i < 8 else image,
    "light off": lambda image, i: image if i < 8 else cv2.convertScaleAbs(image, alpha=0.35),
    "bump": lambda image, i: image if i < 8 else shifted(image, 45, -15),
    "hand-held": lambda image, i: shifted(image, 14 * np.sin(i / 1.5), 8 * np.sin(i / 1.1)),
}


@pytest.mark.parametrize("name", DISTURBANCES)
def test_the_same_people_stay(scenes, name):
    images = (DISTURBANCES[name](scene.image, i) for i, scene in enumerate(scenes[:36:2]))
    found = Pipeline().run(Frame.from_image(image, i + 1, i / 10) for i, image in enumerate(images))
    assert [[person.id for person in scene.people] for scene in found] == [[1, 2, 3]] * 18


@pytest.mark.parametrize(
    ("score", "signs", "kept"),
    [
        (0.6, "head", False),
        (0.6, "head stirs", True),
        (0.6, "stirs", False),
        (0.6, "stirs walks", True),
        (0.9, "head", True),
        (0.9, "stirs", True),
    ],
)
def test_a_doubtful_figure_stays_if_it_shows_life_and_never_comes_back_if_not(score, signs, kept):
    tracker = Tracker((640, 64), 0.55, 30)
    for step in range(100):
        left = 20 + 4 * step * ("walks" in signs)
        figure = Detection(np.array([left, 10.0, left + 20, 60]), score, np.ones((8, 8)), None, 0, ())
        sighting = Sighting(View(np.array([0.0, 0, 640, 64]), (640, 64)), np.ones((32, 32), np.float32), [figure])
        planes = np.full((3, 64, 640), 100, np.uint8)
        planes[:, 14:24] = 130 if "stirs" in signs and (step + 15) // 20 % 2 else 100  # Every two seconds.
        for track in tracker.update(sighting, planes, np.zeros((64, 640), np.int8), step / 10):
            track.head.found = "head" in signs
    assert [track.id for track in tracker.tracks if track.shown] == [1] * kept and tracker.next_id == 2
