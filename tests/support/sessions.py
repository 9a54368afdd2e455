"""Sessions that follow a script, for tests of what is done with one."""

import numpy as np

from eyeline.calibration import Camera
from eyeline.capture import open_source
from eyeline.config import Settings
from eyeline.pipeline import Ellipse, Person, Scene
from eyeline.session import SessionWriter
from support import DEMO

CAMERA, SETTINGS, FPS = Camera.from_fov(320, 240, 90), Settings(), 10
SEATS = {"a": (-1.5, 0, 3), "b": (1.5, 0, 3), "c": (0, 0, 5)}
AIMS = SEATS | {".": (0, 40, 0), "s": (-1.5, -2, 4)}
AWKWARD = ["=1+1", "<b>", "Café 北京"]


def angles(position, pointing):
    """Yaw and pitch by their definition."""
    ray, pointing = (np.divide(vector, np.linalg.norm(vector)) for vector in (position, pointing))
    right = np.cross((0, 1, 0), ray) / np.linalg.norm(np.cross((0, 1, 0), ray))
    return np.degrees([np.arctan2(pointing @ right, -pointing @ ray), np.arcsin(pointing @ np.cross(right, ray))])


def seated(track, seat, sign, target):
    (x, y), place = CAMERA.project(np.array([SEATS[seat]], float))[0].tolist(), SEATS[seat]
    yaw, pitch = angles(place, np.subtract(AIMS.get(sign, AIMS["."]), place)).tolist()
    head = {"yaw": yaw, "pitch": pitch, "rest_yaw": yaw, "rest_pitch": pitch, "uncertainty": 60 if sign == "?" else 5}
    where = {"position": place, "range_error": 0.05, "position_kind": "measured", "target": target}
    return Person(
        track, (x - 15, y - 10, 30, 90), 0.9, (x - 8, y - 10, 16, 20), Ellipse(x, y, 8, 10, 1), **head, **where
    )


def scripted(folder, *tracks, gap_at=None, fps=FPS, settings=SETTINGS):
    """Each track is a seat, a colon, and a sign for each frame: the seat looked at, a dot for elsewhere, s for a spot
    on the wall, ? for unsure, or a space for unseen. The source is down for 5 s before frame index `gap_at`.
    """
    seats, scripts = [track[0] for track in tracks], [track[2:] for track in tracks]
    with open_source(DEMO) as source, SessionWriter(folder, source, settings) as writer:
        for index, signs in enumerate(zip(*scripts, strict=True)):
            seen = {track: (seats[track - 1], sign) for track, sign in enumerate(signs, 1) if sign != " "}
            there = {seat: track for track, (seat, _) in seen.items()} | {"?": "unknown"}
            people = tuple(seated(track, *own, there.get(own[1], "elsewhere")) for track, own in seen.items())
            labels = np.zeros((240, 320), np.uint16)
            for label, (x, y, width, height) in enumerate((np.int32(person.box) for person in people), 1):
                labels[y : y + height, x : x + width] = label
            time = index / fps + 5 * (gap_at is not None and index >= gap_at)
            writer.add(Scene(index + 1, time, CAMERA, people, (), labels, None, None, index == gap_at, None, settings))
        source.exhausted = True
    return folder


def looks(session, kind="look"):
    """With times in frames."""
    found = [e for e in session.episodes() if e.kind == kind]
    return sorted(
        ((e.person, e.target, round(e.start * FPS), round(e.end * FPS)) for e in found), key=lambda e: (e[0], e[2])
    )
