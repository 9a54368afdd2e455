import cv2
import numpy as np
import pytest

from eyeline.pipeline.background import ODDS_STEP, Background

SIZE, SPOT = (160, 120), np.s_[40:80, 60:90]


class Room:
    def __init__(self, *, given=False):
        self.rng, self.time = np.random.default_rng(0), 0.0
        self.empty = cv2.resize(self.rng.uniform(70, 180, (15, 20, 3)), SIZE, interpolation=cv2.INTER_NEAREST)
        self.model = Background(SIZE, 10, self.planes(self.empty) if given else None)

    def planes(self, image):
        return np.ascontiguousarray(self.rng.normal(image, 2).clip(0, 255).astype(np.uint8).transpose(2, 0, 1))

    def show(self, image, seconds=0.1, *, occupied=False):
        """The log-odds for the last picture."""
        someone = np.zeros(SIZE[::-1], np.uint8)
        someone[SPOT] = occupied
        for _ in range(round(seconds * 10)):
            planes, self.time = self.planes(image), self.time + 0.1
            odds = self.model.evidence(planes) * ODDS_STEP * self.model.weight
            self.model.learn(planes, self.time, someone[::2, ::2].copy())
        return odds

    def with_spot(self, colour):
        image = self.empty.copy()
        image[SPOT] = colour
        return image


@pytest.fixture
def room():
    room = Room()
    room.show(room.empty, 2)
    return room


def test_a_newcomer_differs_and_a_shadow_does_not(room):
    odds = room.show(room.with_spot((20, 30, 230)))
    assert odds[SPOT].min() > 2 and np.median(odds) < -2
    assert np.mean(room.show(room.with_spot(0.65 * room.empty[SPOT]))[SPOT] > 1) < 0.01


def test_someone_who_sits_still_is_never_learned_but_a_thing_is(room):
    assert room.show(room.with_spot((20, 30, 230)), 70, occupied=True)[SPOT].min() > 2
    assert room.show(room.with_spot((20, 30, 230)), 70)[SPOT].mean() < -2


def test_someone_who_was_there_first_leaves_no_ghost():
    room = Room()
    assert not room.show(room.with_spot((20, 30, 230)), 2, occupied=True)[SPOT].any()
    assert room.show(room.empty, 1)[SPOT].mean() < -2


def test_an_empty_room_counts_from_the_first_frame():
    room = Room(given=True)
    assert room.show(room.with_spot((20, 30, 230)))[SPOT].min() > 2


def test_a_change_of_exposure_is_followed_at_once(room):
    assert np.mean(room.show(1.3 * room.empty) < -1) > 0.98


def test_a_moved_camera_silences_the_model_until_it_has_relearned(room):
    moved = np.roll(room.empty, 8, axis=1)
    assert not room.show(moved).any()
    assert np.median(room.show(moved, 1)) < -2
