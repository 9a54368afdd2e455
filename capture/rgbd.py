"""A folder of colour and depth images in the TUM RGB-D layout."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from ..calibration import Camera
from ..calibration.camera import same_shape
from ..config import EyelineError
from .depth import in_metres, unit_of
from .images import read_image
from .reader import SAME_TIME_S, Picture, Reader, folder_name
from .tum import COLOUR_LIST, DEPTH_LIST, INTRINSICS, read_intrinsics, read_list, usual_step

TUM_UNITS_A_METRE = 5000.0
PAIRING_S = (0.02, 0.05)  # Half the depth's interval, within these bounds.
DECODERS, FRAMES_AHEAD, FRAMES_TRIED = 3, 4, 5


class RgbdFolder(Reader):
    def __init__(self, path: Path, scale: float | None) -> None:
        self.path, self.name, self.stem = path, str(path), folder_name(path)
        self._folder, self._scale = path, scale

    def open(self) -> None:
        times, colours = read_list(self._folder / COLOUR_LIST)
        depth_times, depths = read_list(self._folder / DEPTH_LIST)
        self._intrinsics = read_intrinsics(self._folder / INTRINSICS)
        unit_m = self._intrinsics.depth_unit_m
        self._units_a_metre = self._scale or (1 / unit_m if unit_m else TUM_UNITS_A_METRE)
        self.length, self.fps = len(times), 1 / (usual_step(times) or 1 / self.fps)

        nearest = np.searchsorted((depth_times[:-1] + depth_times[1:]) / 2, times)
        limit_s = np.clip((usual_step(depth_times) or 0) / 2, *PAIRING_S)
        near = np.abs(depth_times[nearest] - times) <= limit_s + 1e-6
        if not near.any():
            raise EyelineError(
                f"no time in {self._folder / DEPTH_LIST} is within {limit_s:.2g} s of one in {COLOUR_LIST}: "
                f"they start at {depth_times[0]:.3f} and {times[0]:.3f}"
            )
        self._rows = [
            (float(time), colour, depths[index] if is_near else None)
            for time, colour, index, is_near in zip(times, colours, nearest, near, strict=True)
        ]
        self._check_first_pairs()

    def seek(self, stamp: float) -> None:
        self._rows = [row for row in self._rows if not stamp or row[0] >= stamp - SAME_TIME_S]

    def pictures(self) -> Iterator[Picture]:
        left_out, faults, flat = 0, dict[str, EyelineError](), 0
        with ThreadPoolExecutor(DECODERS, "decoder") as pool:
            jobs = (pool.submit(self._load, *row) for row in self._rows)
            ahead = deque(islice(jobs, FRAMES_AHEAD - 1))
            while ahead:
                ahead.extend(islice(jobs, 1))
                picture, fault = ahead.popleft().result()
                if fault:
                    left_out, flat = left_out + (picture is None), flat + (picture is not None)
                    faults.setdefault("depth" if picture else "colour", fault)
                    notes = [f"{left_out} were left out ({faults['colour']})"] if left_out else []
                    notes += [f"{flat} came without depth ({faults['depth']})"] if flat else []
                    self.warning = f"of the frames in {self.name}, {' and '.join(notes)}"
                if picture:
                    yield picture

    def close(self) -> None:
        """No file stays open."""

    def _check_first_pairs(self) -> None:
        """One bad image is an accident, but a run of them at the start is the wrong kind of folder."""
        first = None
        for row in islice((row for row in self._rows if row[2]), FRAMES_TRIED):
            fault = self._load(*row)[1]
            if fault is None:
                return
            first = first or fault
        assert first is not None
        raise first

    def _load(self, time: float, colour: str, depth: str | None) -> tuple[Picture | None, EyelineError | None]:
        """As much of a frame as can be read, and why not more."""
        picture = None
        try:
            image = read_image(self._folder / colour)
            picture = Picture(image, time, camera=self._camera(image.shape[1], image.shape[0]))
            if depth:
                readings, scale = _read_depth(self._folder / depth, image), self._units_a_metre
                metres, unit = in_metres(readings, 1 / scale), unit_of(readings, 1 / scale)
                picture = replace(picture, depth=metres, depth_scale=scale, depth_unit=unit)
        except EyelineError as error:
            return picture, error
        return picture, None

    def _camera(self, width: int, height: int) -> Camera | None:
        camera = self._intrinsics.camera(width, height)
        if camera and not same_shape((camera.width, camera.height), (width, height)):
            raise EyelineError(
                f"{self._folder / INTRINSICS} is for {camera.width}x{camera.height}, "
                f"but the images are {width}x{height}"
            )
        return camera and camera.scaled(width, height)


def _read_depth(file: Path, colour: np.ndarray) -> np.ndarray:
    readings = read_image(file, cv2.IMREAD_UNCHANGED)
    if readings.ndim != 2 or (readings.dtype != np.uint16 and readings.dtype.kind != "f"):
        kind = f"{8 * readings.itemsize}-bit {'grey' if readings.ndim == 2 else 'colour'}"
        raise EyelineError(f"{file} is {kind}, but depth must be one channel of unsigned 16-bit or floating point")
    if readings.shape != colour.shape[:2]:
        raise EyelineError(
            f"{file} is {readings.shape[1]}x{readings.shape[0]}, but its colour image is "
            f"{colour.shape[1]}x{colour.shape[0]}: depth must be aligned to colour"
        )
    return readings
