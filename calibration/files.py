"""Reads a calibration and fits it to a stream, and writes Eyeline's own."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..config import EyelineError
from ..config.settings import POSSIBLE_BASELINE_M
from .camera import Camera, Rig, Size, same_shape
from .formats import UNSTATED, VERSION, VERSION_KEY, interpret
from .table import FileFault, read_table

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
USUAL_BASELINES = {"m": (0.01, 1.5), "mm": (25, 1500)}  # Between them lie centimetres, and squares of a board.
LARGEST_DECENTRING = 0.08  # Of the image's side, for a file that leaves its size unstated.


def load_calibration(
    paths: Sequence[str | os.PathLike[str]], size: Size, units: str | None = None, *, stereo: bool = True
) -> Camera | Rig:
    """The camera or rig in one or two files, for views of `size` (width, height). docs/calibration.md has the formats.

    `units` is the baseline's unit in the file. Without `stereo`, a rig's file gives its left camera.
    Raises `EyelineError`.
    """
    tables, blamed = [], ""
    try:
        for path in map(Path, paths):
            blamed = str(path)
            tables.append(read_table(path))
        blamed = " and ".join(map(str, paths))
        contents = interpret(tables, size)
        left, right = _fitted(contents.left, size), contents.right
        if not stereo or right is None:
            return left
        if contents.pose is None:
            hint = "; give the file of extrinsics as well, with a second --calibration" * (len(paths) == 1)
            raise FileFault(f"found two cameras, but no R and T between them{hint}")
        rotation, translation = contents.pose
        x, y, z = (translation * _metres(float(np.linalg.norm(translation)), units, contents.units)).tolist()
    except FileFault as fault:
        raise EyelineError(f"cannot use the calibration {blamed}: {fault}") from None
    if (right.width, right.height) == UNSTATED or contents.left.width == 0:
        right = replace(right, width=size[0], height=size[1])
    else:
        zoom = size[0] / contents.left.width, size[1] / contents.left.height
        right = right.scaled(max(round(right.width * zoom[0]), 1), max(round(right.height * zoom[1]), 1))
    a, b, c = cv2.Rodrigues(np.ascontiguousarray(rotation))[0].ravel().tolist()
    return Rig(left, right, (a, b, c), (x, y, z))


def calibration_text(known: Camera | Rig, suffix: str = ".yml", notes: Mapping[str, float | str] | None = None) -> str:
    """Eyeline's own file, which OpenCV's `FileStorage` reads too: JSON or XML if `suffix` says so, or else YAML."""
    left = known.left if isinstance(known, Rig) else known
    values: dict[str, float | str | np.ndarray] = {
        VERSION_KEY: VERSION,
        "image_width": left.width,
        "image_height": left.height,
        "distortion_model": "fisheye" if left.fisheye else "radtan",
    }
    if isinstance(known, Rig):
        values |= {"right_image_width": known.right.width, "right_image_height": known.right.height}
        values["M1"], values["D1"] = left.opencv_lens()
        values["M2"], values["D2"] = known.right.opencv_lens()
        values |= {"R": cv2.Rodrigues(np.array(known.rotation))[0], "T": np.c_[list(known.translation)], "units": "m"}
    else:
        values["camera_matrix"], values["distortion_coefficients"] = left.opencv_lens()
    kind = suffix.lower() if suffix.lower() in (".json", ".xml") else ".yml"
    storage = cv2.FileStorage(kind, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in {**values, **(notes or {})}.items():
        storage.write(name, value)
    return storage.releaseAndGetString()


def _fitted(camera: Camera, size: Size) -> Camera:
    (width, height), own = size, (camera.width, camera.height)

    def fits(width: float) -> bool:
        if own != UNSTATED:
            return same_shape(own, (round(width), height))
        return max(abs(camera.cx / width - 0.5), abs(camera.cy / height - 0.5)) <= LARGEST_DECENTRING

    if fits(width):
        if own == UNSTATED:
            return replace(camera, width=width, height=height)
        if not (0 < camera.cx < own[0] and 0 < camera.cy < own[1]):
            raise FileFault(f"its principal point lies outside its image of {own[0]}x{own[1]}")
        return camera.scaled(width, height)
    if fits(width / 2):
        raise FileFault(f"the {width}x{height} picture is twice as wide; if it holds both views, add --side-by-side")
    if own == UNSTATED:
        raise FileFault(
            f"it states no image size, and seems to be for about {2 * camera.cx:.0f}x{2 * camera.cy:.0f}, "
            f"not {width}x{height}; add image_width and image_height to it"
        )
    advice = "leave out --side-by-side" if fits(2 * width) else "it is for another camera, or another mode of this one"
    raise FileFault(f"its {own[0]}x{own[1]} images have another shape than these of {width}x{height}; {advice}")


def _metres(baseline: float, asked: str | None, stated: str | None) -> float:
    """Metres for each of the file's units. What the user says counts only where the file's own word cannot be true."""
    if not baseline:
        raise FileFault("its two cameras are in the same place; it needs a stereo calibration, not two single ones")
    usual = next((unit for unit, (low, high) in USUAL_BASELINES.items() if low <= baseline <= high), None)
    for unit in (stated, asked or (None if stated in METRES else usual)):
        if unit in METRES and POSSIBLE_BASELINE_M[0] <= baseline * METRES[unit] <= POSSIBLE_BASELINE_M[1]:
            return METRES[unit]
    given = asked or (stated if stated in METRES else None)
    problem = f"a baseline of {baseline:.4g} {given} cannot be right" if given else f"its baseline is {baseline:.4g}"
    raise FileFault(f"{problem}; name its unit with --set camera.units=m, cm or mm")
