"""Give heads a box and a direction: from a rigid head fitted to published joints, the face mesh and the proposals.

Writes `fitted.json`: for each photograph's key, an entry per person. It is null where the head is unknown. Otherwise it
has `box` (null where the head is known to be out of view), whether that box is `published`, `yaw`, `pitch`, and a
`trust` from 0 to 1 for each angle.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..photos import ALL_PEOPLE, load_photos

# Nose, left eye, right eye, left ear, right ear. Metres from the head's centre: x to its left, y up, z forward.
POINTS = np.array(
    [[0, -0.034, 0.108], [0.033, 0, 0.077], [-0.033, 0, 0.077], [0.08, -0.014, -0.008], [-0.08, -0.014, -0.008]]
)
OUTWARD = np.array([[0, 0, 1], [0.35, 0, 0.94], [-0.35, 0, 0.94], [1, 0, 0], [-1, 0, 0]])
SEEN_BEYOND = np.array([-0.35, -0.05, -0.05, -0.15, -0.15])  # The cosine to the camera at which half are labelled.
MOST_SEEN = np.array([0.98, 0.97, 0.97, 0.8, 0.8])  # Hair hides ears.
SKULL_CENTRE, SKULL_RADII = np.array([0, 0.008, 0.006]), np.array([0.088, 0.124, 0.11])
MESH_PITCH_BIAS_DEG, MESH_REACH_DEG = -5.0, 35  # Beyond its reach, the mesh turns less than the head.


class HeadFitter:
    """Scores a grid of yaws and pitches; place, size and roll follow in closed form, as complex numbers."""

    def __init__(self) -> None:
        self._yaw, self._pitch = np.mgrid[-180:180:4, -48:49:6].reshape(2, -1)
        turns = Rotation.from_euler("YX", np.column_stack([self._yaw, -self._pitch]), degrees=True).as_matrix()
        self._axes = turns[:, 0] - 1j * turns[:, 1]
        self._points = self._axes @ POINTS.T
        self._seen = 0.02 + (MOST_SEEN - 0.02) / (1 + np.exp((SEEN_BEYOND - turns[:, 2] @ OUTWARD.T) / 0.12))

    def fit(self, points: np.ndarray, near: tuple[float, float] | None) -> dict[str, Any]:
        seen = points[:, 2] > 0
        found, model = points[seen, 0] + 1j * points[seen, 1], self._points[:, seen]
        offsets, centred = found - found.mean(), model - model.mean(axis=1, keepdims=True)
        scale = centred.conj() @ offsets / ((abs(centred) ** 2).sum(axis=1) + 1e-9) + 1e-9
        noise = 0.6 + 0.07 * np.sqrt((abs(offsets) ** 2).mean()) * 2
        cost = (abs(offsets - scale[:, None] * centred) ** 2).sum(axis=1) / (2 * noise**2)
        cost += np.angle(scale, deg=True) ** 2 / (2 * 16**2) + (self._pitch + 4) ** 2 / (2 * 16**2) + np.log(abs(scale))
        cost -= np.log(np.where(seen, self._seen, 1 - self._seen)).sum(axis=1)
        if near is not None:
            cost += ((self._yaw - near[0]) ** 2 + (self._pitch - near[1]) ** 2) / (2 * 7**2)
        weight = np.exp(cost.min() - cost)
        weight /= weight.sum()
        centre = weight @ (found.mean() + scale * (self._axes @ SKULL_CENTRE - model.mean(axis=1)))
        reach = scale[:, None] * self._axes * SKULL_RADII
        half = np.array([weight @ np.linalg.norm(part, axis=1) for part in (reach.real, reach.imag)])
        direction = weight @ np.exp(1j * np.radians(self._yaw))
        return {
            "box": [centre.real - half[0], centre.imag - half[1], *(2 * half)],
            "yaw": np.angle(direction, deg=True),
            "pitch": weight @ self._pitch,
        }


def mesh_angles(face: np.ndarray) -> tuple[float, float]:
    brow, chin, right_cheek, left_cheek = face[:4]
    x, y, z = np.cross(left_cheek - right_cheek, brow - chin)
    return np.degrees(np.arctan2(x, -z)), np.degrees(np.arctan2(-y, np.hypot(x, z))) - MESH_PITCH_BIAS_DEG


def head_of(fitter: HeadFitter, person: dict[str, Any], face: Any, proposal: Any) -> dict[str, Any] | None:
    x, y, w, h = person["bbox"]
    points = np.reshape(person.get("keypoints", [0] * 51), (17, 3)).astype(float)
    count, near = int((points[:5, 2] > 0).sum()), mesh_angles(np.array(face)) if face else None
    if count == 0 and points[:, 2].any() and y < 2 and points[5:7, 1].max() < 0.1 * h:
        return {"box": None}
    head = {"box": proposal, "published": "head_bbox" in person, "yaw": 0.0, "pitch": 0.0, "trust": [0.0, 0.0]}
    if count >= 2:
        fitted = fitter.fit(points[:5], near)
        left, top, width, height = fitted["box"]
        inside = x < left + width / 2 < x + w and y - 0.45 * height < top < y + max(0.5 * height, 0.3 * h)
        if inside and 0.08 * max(w, h) < height < 1.2 * max(w, h) and width < 1.3 * w:
            if top + 0.25 * height > y > 1 and top - 0.2 * height < y:
                fitted["box"] = [left, y, width, top + height - y]  # The body's box ends where the hair does.
            trust = [1.0, 0.7] if near else [0.8 * min(height / 28, 1), 0.25 * min(height / 40, 1) * (count >= 3)]
            return head | fitted | {"trust": trust}
    if near:
        head |= {"yaw": near[0], "pitch": near[1], "trust": [0.6 if abs(near[0]) < MESH_REACH_DEG else 0.1, 0.5]}
    elif person.get("pose") == "Rear":
        head |= {"yaw": 180.0, "trust": [0.15, 0.0]}
    return head if proposal else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    faces, proposals = (json.loads((args.work / f"{name}.json").read_text()) for name in ("landmarks", "proposals"))
    fitter, heads = HeadFitter(), {}
    for photo in load_photos(args.data, ALL_PEOPLE):
        people = zip(photo.people, faces[photo.key], proposals[photo.key], strict=True)
        heads[photo.key] = [head_of(fitter, *each) for each in people]
    (args.work / "fitted.json").write_text(json.dumps(heads))


if __name__ == "__main__":
    main()
