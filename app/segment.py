"""`eyeline segment`: each photograph as a video of one frame."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import cv2

from ..capture import Frame, read_image
from ..capture.geometry import Geometry
from ..capture.images import images_in
from ..capture.reader import Picture
from ..config import EyelineError, Settings
from ..config.places import ELSEWHERE, UNKNOWN
from ..pipeline import Episode, Pipeline, Scene, draw
from ..pipeline.episodes import with_shared
from ..session.masks import write_mask
from .console import counted, say, terminal

SUFFIXES = (".png", ".json", ".overlay.jpg")


def segment(paths: Sequence[Path], out: Path, settings: Settings) -> int:
    """Carries on past a bad image, and returns the exit status."""
    if settings.detection.method == "silhouette" and settings.background.image is None:
        raise EyelineError("silhouettes in a photograph need a picture of the empty room: give --background IMAGE")
    images, pipeline, failed = _images(paths, out), Pipeline(settings), False
    geometry = Geometry(settings)
    with terminal() as stop:
        for path in images:
            try:
                image = read_image(path)
                (scene,) = pipeline.run([Frame(image, 1, 0.0, geometry(Picture(image, None))[0])])
            except EyelineError as error:
                say(f"Error: {error}")
                failed = True
                continue
            poses = {person.id: parts for person in scene.people if (parts := scene.parts(person))}
            _write(replace(scene, poses=poses), out, path.stem, settings)
            click.echo(f"{click.format_filename(path)}: {counted(len(scene.people), 'person', 'people')}")
            if stop.signal:
                return 128 + stop.signal
    return int(failed)


def _images(paths: Sequence[Path], out: Path) -> list[Path]:
    """The images, those of folders too, once it is clear that no result takes the place of another file of the job."""
    stems: dict[str, Path] = {}
    for path in paths:
        if not (found := images_in(path) if path.is_dir() else [path]):
            raise EyelineError(f"{path} holds no images")
        for image in found:
            if (other := stems.setdefault(image.stem.casefold(), image)) != image:
                raise EyelineError(
                    f"{other} and {image} would both give {out / image.stem}.png: give each its own --out"
                )
    folders = {folder.resolve() for image in stems.values() for folder in (image.parent, image.resolve().parent)}
    for image in stems.values() if out.resolve() in folders else ():
        for result in (out / f"{image.stem}{suffix}" for suffix in SUFFIXES):
            if result.exists():
                raise EyelineError(
                    f"a result would overwrite {result}, which lies among the images: choose another --out"
                )
    return list(stems.values())


def _write(scene: Scene, out: Path, stem: str, settings: Settings) -> None:
    looks = [Episode("look", p.id, p.target, 0, 1) for p in scene.people if p.target not in (ELSEWHERE, UNKNOWN)]
    overlay = draw(replace(scene, episodes=tuple(with_shared(looks))), settings.overlay.layers)
    mask_path, json_path, overlay_path = (out / f"{stem}{suffix}" for suffix in SUFFIXES)
    described = scene.as_dict()
    try:
        out.mkdir(parents=True, exist_ok=True)
        write_mask(mask_path, scene.mask)
        json_path.write_text(json.dumps({name: described[name] for name in ("camera", "people")}, indent=1) + "\n")
        overlay_path.write_bytes(cv2.imencode(".jpg", overlay, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].data)
    except OSError as error:
        raise EyelineError(f"cannot write to {out}: {error.strerror}") from None
