"""The colour suit: each segment's IoU in the rendered stills and walk, and in harder stills that it renders itself."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from eyeline.capture import read_image
from eyeline.config import EyelineError, Settings
from eyeline.config.suit import SEGMENTS, Suit
from eyeline.pipeline.suit import SuitLabeller
from eyeline.pipeline.suit_colours import MODEL_FILE
from eyeline.pipeline.suit_fit import fit_suit

from .videos import scenes

SEED, FITTINGS = 2004, 60


def overlaps(labels: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The pixels that each segment has in common with each true one. Row and column 0 are for no segment."""
    side = len(SEGMENTS) + 1
    return np.bincount(labels.ravel() * side + truth.ravel(), minlength=side**2).reshape(side, side)


def ious(common: np.ndarray) -> np.ndarray:
    return (common.diagonal() / (common.sum(axis=0) + common.sum(axis=1) - common.diagonal()).clip(1))[1:]


def named(common: np.ndarray) -> int:
    """How many true segments lie mostly under their own name."""
    return int((common[:, 1:].argmax(axis=0) == np.arange(1, len(common))).sum())


def report(data: Path) -> None:
    root = data / "eval/rendered/suit"
    suit = Suit.load(root / "suit.toml")
    for folder in sorted(path.parent for path in root.glob("*/subject.jpg")):
        fit = fit_suit(read_image(folder / "subject.jpg"), read_image(folder / "background.jpg"), suit)
        common = overlaps(fit.labels, read_image(folder / "labels.png", cv2.IMREAD_UNCHANGED))
        print(f"{folder.name}, still: {named(common)} of 8 named, IoU {ious(common).mean():.3f}")
        if (folder / "video.mp4").exists():
            with tempfile.TemporaryDirectory() as model:
                Path(model, MODEL_FILE).write_text(fit.colours.as_json())
                _walk(folder, SuitLabeller(Path(model)))


def _walk(folder: Path, labeller: SuitLabeller) -> None:
    frames, times = [], []
    for scene in scenes(folder / "video.mp4", Settings()):
        began = time.perf_counter()
        labels = labeller(scene.image, scene.labels, scene.people)[1]
        times.append(time.perf_counter() - began)
        if (path := folder / f"labels/{scene.number:06}.png").exists():
            frames.append(overlaps(labels, read_image(path, cv2.IMREAD_UNCHANGED)))
    common, each = np.sum(frames, axis=0), np.mean([ious(f)[f.sum(axis=0)[1:] > 0].mean() for f in frames])
    print(
        f"{folder.name}, video: {named(common)} of 8 named, IoU {ious(common).mean():.3f} over all frames' pixels and "
        f"{each:.3f} frame by frame, {1000 * np.median(times):.1f} ms a frame"
    )


def harder(data: Path) -> None:
    """Coloured rooms and light, from the front and the back. Every third wearer is barefoot. It needs the renderer."""
    from training.suits import BARE, Wardrobe  # type: ignore

    suit, rng = Suit.load(Path(__file__).parents[1] / "docs/suit.toml"), np.random.default_rng(SEED)
    wardrobe, scores, right, feet = Wardrobe(data / "avatars", suit), [], 0, []
    for index in range(FITTINGS):
        fitting = wardrobe.fitting(rng, barefoot=index % 3 == 0)
        image, truth = fitting.shot(wardrobe.arms_out(rng.normal(180 * index, 10), rng.uniform(0, 50)))
        try:
            labels = fit_suit(image, fitting.shot(None)[0], suit).labels
        except EyelineError:
            continue
        common = overlaps(labels, truth * (truth <= BARE))
        scores.append(ious(common).mean())
        right += named(common) == len(SEGMENTS)
        feet += (labels[truth > BARE] > 0).tolist()
    print(
        f"{FITTINGS} harder stills: {FITTINGS - len(scores)} refused, {right} with all 8 named, "
        f"IoU {np.mean(scores):.3f}, {np.mean(feet):.1%} of bare feet's pixels labelled"
    )
