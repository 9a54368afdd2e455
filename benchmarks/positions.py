"""Positions and targets, from one camera, stereo and depth."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from eyeline.config import load_settings
from eyeline.pipeline import Scene

from .measures import angle_error, judged, matches
from .videos import scenes


def judge_clip(clip: Iterable[Scene], truth: Path) -> dict[str, list[float]]:
    rows, results = defaultdict(list), defaultdict(list)
    for row in csv.DictReader(truth.read_text().splitlines()):
        rows[int(row["frame"])].append(row)
    for scene in clip:
        for result in judged(scene.people, rows[scene.number]):
            for name, value in result.items():
                results[name].append(value)
        if scene.floor:
            results["floor"] = [scene.floor.tilt, scene.floor.height or np.nan]
    return results


def attention(data: Path) -> None:
    for folder in sorted(data.glob("eval/rendered/*/rig.yml")):
        folder = folder.parent
        for way, name in (("one camera", "left.mp4"), ("stereo", "stereo.mp4"), ("depth", "rgbd")):
            if not (folder / name).exists():
                continue
            chosen = {"camera.calibration": folder / "rig.yml", "stereo.side_by_side": way == "stereo"}
            results = judge_clip(scenes(folder / name, load_settings(overrides=chosen)), folder / "truth.csv")
            floor = "tilt {:.1f} degrees, height {:.2f} m".format(*results["floor"]) if results["floor"] else "no floor"
            print(
                f"{folder.name} (rendered), {way}: right target {np.mean(results['right']):.1%}, position error "
                f"{np.median(results['position']):.1%}, yaw error {np.mean(results['yaw']):.1f} degrees, {floor}"
            )


def real(data: Path) -> None:
    street = data / "eval/stereo/kitti-000840"
    settings = load_settings(overrides={"camera.calibration": street / "calib.txt"})
    (scene,), truth = (
        scenes(street / "left.png", settings, street / "right.png"),
        np.loadtxt(street / "gt.txt", delimiter=","),
    )
    found = {i: scene.people[j] for i, j in matches(truth[:, 2:6], (person.box for person in scene.people), 0.4)}
    for index, row in enumerate(truth):
        person = found.get(index)
        result = (
            f"{person.position[2] / row[9] - 1:+.1%}, {person.position_kind}"
            if person and person.position
            else "no position"
        )
        print(f"error of z, {street.name}, person {row[1]:.0f} at {row[9]:.1f} m: {result}")
    (scene,) = scenes(data / "eval/rgbd/kinect-five-people")
    print(f"kinect-five-people: {len(scene.people)} people, {scene.floor}")
    turning = data / "eval/rgbd/kinect-person-turning"
    lines = (turning / "rotation.txt").read_text().splitlines()
    true = [float(line.split()[1]) for line in lines if not line.startswith("#")][::3]  # Every third frame is kept.
    yaws = [
        next((person.yaw for person in scene.people if person.yaw is not None), np.nan) for scene in scenes(turning)
    ]
    errors = angle_error(yaws, true)
    print(f"yaw beside the body's turn, {turning.name}: {errors.mean():.1f} degrees, {errors.max():.1f} at most")
