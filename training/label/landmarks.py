"""Find each person's face mesh with MediaPipe 0.10.21, in an environment of its own.

It looks at the published joints or else at the head of `proposals.json`. Writes `landmarks.json`: for each
photograph's key and each person, the mesh points of `FACE_POINTS` or null.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import mediapipe as mp
import numpy as np

from ..photos import ALL_PEOPLE, load_photos

FACE_POINTS = (10, 152, 234, 454, 33, 263, 1)  # brow, chin, right and left cheek, right and left eye, nose
SIDE, SMALLEST_HEAD = 192, 24


def square(image: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
    """An RGB crop of SIDE pixels around a point."""
    scale = SIDE / side
    warp = np.hstack([np.eye(2) * scale, (SIDE / 2 - centre * scale)[:, None]])
    return cv2.cvtColor(cv2.warpAffine(image, warp, (SIDE, SIDE), flags=cv2.INTER_CUBIC), cv2.COLOR_BGR2RGB)


def face_points(mesh: Any, image: np.ndarray, person: dict[str, Any], head: list[float] | None) -> Any:
    joints = np.reshape(person.get("keypoints", [0] * 51), (17, 3))[:5]
    seen = joints[joints[:, 2] > 0, :2]
    if len(seen) >= 2 and np.ptp(seen, axis=0).max() >= 7:
        centre, side = seen.mean(axis=0), 3.6 * np.ptp(seen, axis=0).max()
    elif head and head[3] >= SMALLEST_HEAD:
        centre, side = np.add(head[:2], np.divide(head[2:], 2)), 1.8 * head[3]
    else:
        return None
    found = mesh.process(square(image, centre, side)).multi_face_landmarks
    if not found:
        return None
    marks = found[0].landmark
    face = np.array([[marks[i].x - 0.5, marks[i].y - 0.5, marks[i].z] for i in FACE_POINTS]) * side + [*centre, 0]
    return face.round(2).tolist() if np.linalg.norm(face[4:, :2].mean(axis=0) - centre) < 0.18 * side else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    mesh = mp.solutions.face_mesh.FaceMesh(static_image_mode=True, min_detection_confidence=0.5)
    proposals, result = json.loads((args.work / "proposals.json").read_text()), {}
    for photo in load_photos(args.data, ALL_PEOPLE):
        image, pairs = photo.read(), zip(photo.people, proposals[photo.key], strict=True)
        result[photo.key] = [face_points(mesh, image, *pair) for pair in pairs]
    (args.work / "landmarks.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
