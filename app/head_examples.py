"""Collect pictures of heads from a source, and make a moment classifier of those that were sorted."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np

from ..capture import open_source, read_image
from ..capture.images import images_in
from ..config import EyelineError, Settings
from ..config.text import read_text
from ..pipeline import Pipeline
from ..pipeline.boxes import window
from ..pipeline.cues.parts import corners_of
from ..pipeline.moments import NEIGHBOURS, MomentClassifier, classes_of, head_patch
from ..pipeline.orientation import FACINGS, wrapped
from .console import counted, say, terminal

INTERVAL_S, ENOUGH, LABELS, UNSORTED = 0.3, 4, "labels.csv", "unsorted"
BOX_COLUMNS = ("head_x", "head_y", "head_w", "head_h")


def collect(name: str, out: Path, count: int, settings: Settings) -> None:
    """Each person's head every `INTERVAL_S`, until there are `count` or the source ends."""
    saved, due = 0, -math.inf
    with open_source(name, settings) as source, terminal() as stop:
        stop.watch(source)
        for scene in Pipeline(settings).run(source):
            heads = [
                (p.id, scene.image[window(corners_of(p.head_box), scene.image.shape)])
                for p in scene.people
                if p.head_box
            ]
            if scene.time >= due and heads:
                due = scene.time + INTERVAL_S
                for person, picture in [head for head in heads if head[1].size][: count - saved]:
                    _save(picture, out, f"{source.stem}-person{person}-frame{scene.number}.png")
                    saved += 1
            if saved == count:
                break
    if not saved:
        raise EyelineError(f"no head was seen in {source.name}; where the network finds nobody, try --preset classic")
    click.echo(f"{click.format_filename(out / UNSORTED)}: {counted(saved, 'head', 'heads')}")
    say(f"Move {ENOUGH} or more into each direction's folder (right is the picture's), then run `heads train`.")


def _save(picture: np.ndarray, out: Path, name: str) -> None:
    try:
        for folder in (UNSORTED, *FACINGS):
            (out / folder).mkdir(parents=True, exist_ok=True)
        (out / UNSORTED / name).write_bytes(cv2.imencode(".png", picture)[1].data)
    except OSError as error:
        raise EyelineError(f"cannot write to {out}: {error.strerror}") from None


def train(folder: Path, out: Path, *, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise EyelineError(f"{out} exists: choose another --out, or give --overwrite")
    patches, angles = examples(folder)
    classes = classes_of(angles[:, 0])
    counts = np.bincount(classes, minlength=len(FACINGS))
    if len(patches) <= NEIGHBOURS or np.count_nonzero(counts) < 2:
        raise EyelineError(
            f"{folder} has {counted(len(patches), 'labelled head', 'labelled heads')}. It needs {NEIGHBOURS + 1} "
            f"or more, of at least two directions: in folders named {', '.join(FACINGS)}, or listed in {LABELS}"
        )
    model = MomentClassifier.trained(patches, angles)
    try:
        model.save(out)
    except OSError as error:
        raise EyelineError(f"cannot write {out}: {error.strerror}") from None
    off = (classes_of(model.directions(patches, leave_out=True)[:, 0]) - classes + 1) % len(FACINGS)
    click.echo(
        f"{click.format_filename(out)}: {counted(len(patches), 'head', 'heads')}. Each judged by the others, "
        f"{np.mean(off == 1):.0%} get the right direction, and {np.mean(off <= 2):.0%} that or the next."
    )
    if few := [f"{name} ({count})" for name, count in zip(FACINGS, counts, strict=True) if count < ENOUGH]:
        say(f"Note: a direction with under {ENOUGH} examples is easily outvoted: {', '.join(few)}.")


def examples(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The patch of each labelled head, and its yaw and pitch."""
    if not folder.is_dir():
        raise EyelineError(f"{folder} is not a folder")
    patches, angles = [], []
    for path, box, yaw, pitch in _listed(folder / LABELS) if (folder / LABELS).exists() else _sorted(folder):
        image = read_image(path)
        box = np.array([0, 0, *image.shape[1::-1]]) if box is None else box
        if not image[window(box, image.shape)].size:
            raise EyelineError(f"the head box of {path} lies outside the picture")
        patches.append(head_patch(image, box))
        angles.append((wrapped(yaw), pitch))
    return np.array(patches), np.array(angles, float).reshape(-1, 2)


def _sorted(folder: Path) -> Iterator[tuple[Path, np.ndarray | None, float, float]]:
    for index, name in enumerate(FACINGS):
        for path in images_in(folder / name) if (folder / name).is_dir() else ():
            yield path, None, index * 360 / len(FACINGS), 0


def _listed(labels: Path) -> Iterator[tuple[Path, np.ndarray | None, float, float]]:
    try:
        rows = list(csv.DictReader(read_text(labels, 50).splitlines(), skipinitialspace=True))
    except csv.Error as error:
        raise EyelineError(f"cannot read {labels} as a CSV file: {error}") from None
    for line, row in enumerate(rows, 2):
        try:
            path, boxed = labels.parent / row["file"], any(map(row.get, BOX_COLUMNS))
            yaw, pitch, *box = map(float, (row["yaw"], row.get("pitch") or 0, *(row[c] for c in BOX_COLUMNS if boxed)))
            if not np.isfinite([yaw, pitch, *box]).all() or abs(pitch) > 90:
                raise ValueError
        except KeyError, TypeError, ValueError:
            needs = f"a file and a yaw in degrees; it may have a pitch, and all of {', '.join(BOX_COLUMNS)}"
            raise EyelineError(f"line {line} of {labels} needs {needs}") from None
        yield path, corners_of((box[0], box[1], box[2], box[3])) if box else None, yaw, pitch
