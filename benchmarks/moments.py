"""Park and Aggarwal's experiment: the moment classifier with 4 examples of each direction, tested on 8 others."""

import csv
from pathlib import Path

import numpy as np

from eyeline.app.head_examples import examples
from eyeline.pipeline.cues.parts import corners_of
from eyeline.pipeline.moments import MomentClassifier, classes_of, head_patch

from .measures import angle_error
from .videos import scenes

DRAWS, TRAINING, TEST = 200, 4, 8


def experiment(name: str, patches: np.ndarray, angles: np.ndarray, people: np.ndarray, *, strangers: bool) -> None:
    """Examples and tests show the same four people, or different ones."""
    rng, classes, results = np.random.default_rng(0), classes_of(angles[:, 0]), []
    for _ in range(DRAWS):
        everyone = rng.permutation(np.unique(people))
        known = np.isin(people, everyone[: len(everyone) // 2 if strangers else TRAINING])
        train, test = [], []
        for own in (classes == each for each in np.unique(classes)):
            order = rng.permutation(np.flatnonzero(own & known))
            order = order[
                np.argsort([(people[order[:i]] == people[j]).sum() for i, j in enumerate(order)], stable=True)
            ]
            train += list(order[:TRAINING])  # One of each person comes first.
            test += list(rng.permutation(np.flatnonzero(own & ~known) if strangers else order[TRAINING:])[:TEST])
        model = MomentClassifier.trained(patches[train], angles[train])
        results.append([shares(model.directions(patches[test], plain=p)[:, 0], angles[test, 0]) for p in (False, True)])
    ((right, near), (plain, _)), spread = np.mean(results, axis=0), np.std(results, axis=0)[0, 0]
    print(
        f"moments, {name}, {'other' if strangers else 'the same'} people, {len(train)} examples and {len(test)} tests: "
        f"{right:.1%} right (s.d. {spread:.1%} between draws), {near:.1%} within one class; "
        f"{plain:.1%} right with the paper's plain votes"
    )


def shares(found: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    off = angle_error(45 * classes_of(found), 45 * classes_of(true))
    return float(np.mean(off == 0)), float(np.mean(off <= 45))


def report(data: Path) -> None:
    from training.cues.heads import rendered  # type: ignore  # It needs EGL.

    yaws = np.repeat(np.arange(8) * 45, (TRAINING + TEST) // TRAINING)
    heads = list(rendered(data / "avatars", yaws, one_room=True))
    patches, angles = np.array([head[0] for head in heads]), np.array([head[1:] for head in heads])
    for strangers in (False, True):
        experiment("rendered", patches, angles, np.arange(len(heads)) // len(yaws), strangers=strangers)
    for name in ("pointing04", "afw"):
        folder = data / "eval/heads" / name
        patches, angles = examples(folder)
        people = np.array([row["subject"] for row in csv.DictReader((folder / "labels.csv").read_text().splitlines())])
        level = (abs(angles[:, 1]) <= 15) & (angles[:, 0] % 45 == 0)  # As in the paper, heads turn and do not nod.
        for strangers in (False, True)[name == "afw" :]:
            experiment(name, patches[level], angles[level], people[level], strangers=strangers)
        found = MomentClassifier.load().directions(patches)[:, 0]
        print(f"moments, {name}, the shipped examples: yaw error {angle_error(found, angles[:, 0]).mean():.1f} degrees")
    turning(data / "eval/rgbd/kinect-person-turning")


def turning(folder: Path) -> None:
    """One real man through the full circle. Each frame is judged by the others."""
    lines = (folder / "rotation.txt").read_text().splitlines()
    true = [float(line.split()[1]) for line in lines if not line.startswith("#")][::3]
    patches, angles = [], []
    for scene, yaw in zip(scenes(folder), true, strict=True):
        if boxes := [person.head_box for person in scene.people if person.head_box]:
            patches.append(head_patch(scene.image, corners_of(boxes[0])))
            angles.append((yaw, 0))
    found = MomentClassifier.trained(np.array(patches), np.array(angles)).directions(np.array(patches), leave_out=True)
    right, near = shares(found[:, 0], np.array(angles)[:, 0])
    print(f"moments, {folder.name}, {len(patches)} heads: {right:.1%} right, {near:.1%} within one class")
