"""Draw the pictures of docs/cues.md, from the demo clip's rendered people."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from scipy.special import expit

from eyeline.capture import Frame, open_source
from eyeline.config import load_settings
from eyeline.pipeline import Pipeline, Scene, draw
from eyeline.pipeline.background import ODDS_STEP, Background
from eyeline.pipeline.boxes import window
from eyeline.pipeline.cues.crop import Crop
from eyeline.pipeline.cues.outline import find_outline
from eyeline.pipeline.cues.parts import corners_of
from eyeline.pipeline.cues.pose import find_pose
from eyeline.pipeline.cues.segments import SHAPE, find_segments, to_window
from eyeline.pipeline.cut import planes_of
from eyeline.pipeline.moments import COLUMNS, ROWS, head_patch, moments
from eyeline.pipeline.silhouettes import find_silhouettes

ROOT = Path(__file__).parents[2]
HEIGHT, CAPTION, FRAME, WALKING = 360, 30, 60, 150


def heat(shares: np.ndarray) -> np.ndarray:
    return cv2.applyColorMap((255 * shares.clip(0, 1)).astype(np.uint8), cv2.COLORMAP_INFERNO)


def save(name: str, aspect: float, steps: dict[str, np.ndarray]) -> None:
    """The steps side by side, each over its title."""
    panels = []
    for title, image in steps.items():
        panel = cv2.resize(image, (round(aspect * HEIGHT), HEIGHT), interpolation=cv2.INTER_NEAREST_EXACT)
        panel = cv2.copyMakeBorder(panel, 0, CAPTION, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))
        cv2.putText(panel, title, (4, HEIGHT + 21), (30, 30, 30), cv2.FontFace("sans"), 15, 500)
        panels.append(panel)
    cv2.imwrite(str(ROOT / f"docs/cues-{name}.jpg"), np.hstack(panels), [cv2.IMWRITE_JPEG_QUALITY, 88])


def pose(scene: Scene) -> None:
    person = scene.people[1]
    assert person.head_box and person.yaw is not None
    crop = Crop(scene.image, corners_of(person.box))
    found, part = find_pose(crop, corners_of(person.head_box), person.yaw), window(crop.region, scene.image.shape)
    means = [np.bincount(found.superpixels.ravel(), plane.ravel()) for plane in planes_of(crop.image)]
    colours = np.transpose(means) / np.bincount(found.superpixels.ravel()).clip(min=1)[:, None]
    steps = {
        "1 superpixels": colours.astype(np.uint8)[found.superpixels],
        "2 torso's cut": np.where(found.torso_cut[..., None], crop.image, 255),
        "3 boosted": heat(expit(found.projections[0])),
        "4 ICA-R": heat(expit(found.projections[1])),
        "5 ten parts": draw(scene, ["pose"])[part],
        "6 evidence": heat(expit(found.evidence)),
        "7 seeds": heat((found.seeds + 1) / 2),
        "8 the cut": np.where(scene.mask[..., None] == person.id, scene.image, 255)[part],
    }
    save("pose", crop.shape[1] / crop.shape[0], steps)


def contours(scene: Scene) -> None:
    person = scene.people[1]
    assert person.head_box
    found = find_segments(scene.image, corners_of(person.box), scene.settings.cut.contour_norm)
    segments = np.zeros((*SHAPE, 3), np.uint8)
    colours = np.random.default_rng(0).integers(70, 256, (segments.size, 3))
    segments.reshape(-1, 3)[found.contours.pixels] = colours[found.contours.segments]
    outline = np.rint(find_outline(found, corners_of(person.head_box)) - 0.5).astype(np.int32)
    steps = {
        "1 window": to_window(scene.image, found.region),
        "2 segments": segments,
        "3 cells' scores": heat(found.cells),
        "4 likelihood": heat(2 * found.likelihood),
        "5 outline": to_window(cv2.polylines(scene.image.copy(), [outline], True, (60, 220, 40), 2), found.region),
    }
    save("contours", SHAPE[1] / SHAPE[0], steps)


def classic(frames: list[Frame]) -> None:
    *_, scene = Pipeline(load_settings(preset="classic")).run(frames)
    person = max(scene.people, key=lambda person: person.box[3])
    assert person.head_box
    evidence = Background(scene.image.shape[1::-1], 10, planes_of(frames[0].image)).evidence(planes_of(scene.image))
    part = window(Crop(scene.image, corners_of(person.box)).region, scene.image.shape)
    blob = cv2.resize(find_silhouettes(scene.image, evidence).odds, scene.image.shape[1::-1])[part] > 1
    features = moments(head_patch(scene.image, corners_of(person.head_box))[None], np.inf).reshape(ROWS, COLUMNS)
    steps = {
        "1 difference": heat(expit(evidence[part] * ODDS_STEP)),
        "2 blob": heat(blob),
        "3 projection": heat(np.arange(len(blob))[::-1, None] < blob.sum(axis=0)),
        "4 ellipse": draw(scene, ["masks", "heads"])[part],
        "5 moments": cv2.cvtColor((128 + 80 * features).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR),
        "6 direction": draw(scene, ["arrows"])[part],
    }
    save("classic", blob.shape[1] / blob.shape[0], steps)


def main() -> None:
    with open_source(ROOT / "app/demo.mp4") as source:
        frames = list(islice(source, WALKING))
    scene = Pipeline(load_settings(overrides={"cut.cues": "pose,colour"})).process(frames[FRAME])
    pose(scene)
    contours(scene)
    classic(frames)


if __name__ == "__main__":
    main()
