"""Find each person's head points and face mesh with MediaPipe 0.10.21, in an environment of its own.

Writes `landmarks.json`: for each photograph's key, a list with an entry per person. `points` holds the nose, left eye,
right eye, left ear, right ear and both shoulders as (x, y, seen); `face` holds the mesh points of `FACE_POINTS`.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import mediapipe as mp
import numpy as np

from ..photos import WITH_PEOPLE, load_photos

POSE_POINTS = (0, 2, 5, 7, 8, 11, 12)
FACE_POINTS = (10, 152, 234, 454, 33, 263, 1)  # brow, chin, right and left cheek, right and left eye, nose
SIDE = 256


def square(image: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
    """An RGB crop of SIDE pixels around a point."""
    scale = SIDE / side
    warp = np.hstack([np.eye(2) * scale, (SIDE / 2 - centre * scale)[:, None]])
    return cv2.cvtColor(cv2.warpAffine(image, warp, (SIDE, SIDE), flags=cv2.INTER_CUBIC), cv2.COLOR_BGR2RGB)


def in_image(landmarks: Any, indices: tuple[int, ...], centre: np.ndarray, side: float) -> np.ndarray:
    points = np.array([[landmarks[i].x - 0.5, landmarks[i].y - 0.5, landmarks[i].z] for i in indices]) * side
    return np.asarray(points + [*centre, 0])


def pose_points(pose: Any, image: np.ndarray, box: list[float]) -> np.ndarray | None:
    x, y, w, h = box
    alone = np.full_like(image, 127)
    window = np.s_[max(int(y - 0.08 * h), 0) : int(y + 1.05 * h), max(int(x - 0.1 * w), 0) : int(x + 1.1 * w)]
    alone[window] = image[window]
    centre, side = np.array([x + w / 2, y + h / 2]), 1.25 * max(w, h)
    found = pose.process(square(alone, centre, side)).pose_landmarks
    if found is None:
        return None
    points = in_image(found.landmark, POSE_POINTS, centre, side)
    points[:, 2] = [found.landmark[i].visibility > 0.5 for i in POSE_POINTS]
    return points


def face_points(mesh: Any, image: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    seen = points[:5][points[:5, 2] > 0, :2]
    if len(seen) < 2 or np.ptp(seen, axis=0).max() < 7:
        return None
    centre, side = seen.mean(axis=0), 3.6 * np.ptp(seen, axis=0).max()
    found = mesh.process(square(image, centre, side)).multi_face_landmarks
    if not found:
        return None
    face = in_image(found[0].landmark, FACE_POINTS, centre, side)
    return face if np.linalg.norm(face[4:, :2].mean(axis=0) - centre) < 0.18 * side else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    pose = mp.solutions.pose.Pose(static_image_mode=True, min_detection_confidence=0.4)
    mesh = mp.solutions.face_mesh.FaceMesh(static_image_mode=True, min_detection_confidence=0.4)
    result: dict[str, list[dict[str, Any]]] = {}
    for photo in load_photos(args.data, WITH_PEOPLE):
        image = photo.read()
        result[photo.key] = []
        for person in photo.people:
            points = np.reshape(person.get("keypoints", [0] * 51), (17, 3))[:7].astype(float)
            published = bool(points[:, 2].any())
            found = points if published else None
            if not published and max(person["bbox"][2:]) >= 60 and not person.get("iscrowd"):
                found = pose_points(pose, image, person["bbox"])
            face = None if found is None else face_points(mesh, image, found)
            arrays = {"points": found, "face": face}
            entry = {name: value.round(2).tolist() for name, value in arrays.items() if value is not None}
            result[photo.key].append({"published": published, **entry})
    (args.work / "landmarks.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
