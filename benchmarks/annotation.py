"""Depth annotation, on rendered scenes of people whom the forest was not trained on. It needs the renderer."""

import time
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from eyeline.capture import read_image
from eyeline.config import load_settings
from eyeline.config.settings import DEFAULT_CUES
from eyeline.pipeline.annotate import Click, depth_mask, follow_mask
from eyeline.pipeline.cloud import innermost, inset
from eyeline.pipeline.trim import WEIGHT
from training.depth.scenes import Shot, Stage  # type: ignore

from .videos import scenes

SEED, SCENES, WALKS, WALK_FRAMES, MOST_CLICKS = 2023, 100, 10, 31, 5
FRINGE = 3  # Pixels from an error's middle to its edge, up to which nobody would click on it.


def score(mask: np.ndarray, truth: np.ndarray) -> float:
    """The intersection's share of the result, times its share of the truth."""
    return float((mask & truth).sum() ** 2 / max(mask.sum() * truth.sum(), 1))


def corrected(shot: Shot, first: Click) -> list[float]:
    """The score after each click, when each further one is in the middle of the thickest error."""
    clicks, scores = [first], []
    for _ in range(MOST_CLICKS):
        mask = depth_mask(shot.depth, shot.camera, clicks)
        scores.append(score(mask, shot.truth))
        y, x = innermost(mask != shot.truth)
        if inset(mask != shot.truth)[y, x] > FRINGE:
            clicks.append((x, y, bool(shot.truth[y, x])))
    return scores


def followed(shots: list[Shot], first: Click) -> list[float]:
    mask = depth_mask(shots[0].depth, shots[0].camera, [first])
    scores = [score(mask, shots[0].truth)]
    for before, shot in pairwise(shots):
        mask = follow_mask(mask, before.depth, shot.depth, shot.camera)
        scores.append(score(mask, shot.truth))
    return scores


def report(data: Path) -> None:
    rng, stage = np.random.default_rng(SEED), Stage(data / "avatars", held_out=True)
    shots = [shot for cluttered in (False, True) for shot in islice(stage.shots(rng, cluttered=cluttered), SCENES)]
    clicked = [(shot, shot.click(rng)) for shot in shots]

    def show(name: str, scores: np.ndarray) -> None:
        simple, cluttered = scores.reshape(2, -1).mean(axis=1)
        print(f"{name}: simple {simple:.1%}, cluttered {cluttered:.1%}, all {scores.mean():.1%}")

    for weight in (None, *(tenths / 10 for tenths in range(10, 0, -1))):
        rows = []
        for shot, click in clicked:
            began = time.perf_counter()
            mask = depth_mask(shot.depth, shot.camera, [click], weight=weight)
            spent, read = time.perf_counter() - began, shot.depth > 0
            rows.append((score(mask, shot.truth), score(mask & read, shot.truth & read), 1000 * spent))
        scores, on_points, times = np.transpose(rows)
        show(f"weight {weight}" if weight else "no trimming", scores)
        if weight == WEIGHT:
            show("  on pixels with a reading", on_points)
            print(f"  a click: median {np.median(times):.0f} ms, 95% under {np.quantile(times, 0.95):.0f} ms")
    for count, scores in enumerate(np.transpose([corrected(*pair) for pair in clicked])[1:], 2):
        show(f"{count} clicks", scores)
    walks = (stage.walk(rng, WALK_FRAMES) for _ in range(WALKS))
    scores = np.mean([followed(walk, walk[0].click(rng)) for walk in walks], axis=0)
    print(f"following: clicked frame {scores[0]:.1%}, later ones {scores[1:].mean():.1%}, last {scores[-1]:.1%}")


def as_a_cue(data: Path) -> None:
    folder = data / "eval/rendered/triad"
    for cues in (DEFAULT_CUES, (*DEFAULT_CUES, "trim")):
        settings = load_settings(overrides={"camera.calibration": folder / "rig.yml", "cut.cues": cues})
        overlaps, times = [], [time.perf_counter()]
        for scene in scenes(folder / "rgbd", settings):
            times.append(time.perf_counter())
            if (path := folder / f"labels/{scene.number:06}.png").exists():
                mask, truth = scene.mask > 0, read_image(path)[..., 0] > 0
                overlaps.append((mask & truth).sum() / (mask | truth).sum())
        print(f"{','.join(cues)}: mask IoU {np.mean(overlaps):.3f}, {1000 * np.median(np.diff(times)):.0f} ms a frame")
