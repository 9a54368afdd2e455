"""A photograph, or a folder of numbered images."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns

from ..config import EyelineError
from .frame import LIMIT
from .reader import Picture, Reader, folder_name

SUFFIXES = frozenset({".avif", ".bmp", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
LARGEST_FILE_MB = 1000


def read_image(path: str | os.PathLike[str], flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    """An image file. Without other OpenCV `flags`, it is 8-bit BGR, turned as its EXIF data say."""
    try:
        if Path(path).stat().st_size > LARGEST_FILE_MB << 20:
            raise EyelineError(f"cannot read {path}: it is over the limit of {LARGEST_FILE_MB} MB")
        data = np.fromfile(path, np.uint8)
        image = cv2.imdecode(data, flags) if data.size else None
    except OSError as error:
        raise EyelineError(f"cannot open {path}: {error.strerror}") from None
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in error.err:
            raise EyelineError(f"cannot read {path}: it is over {LIMIT}") from None
        image = None
    if image is None:
        raise EyelineError(f"cannot read {path}: it is not an image, or it is damaged")
    return image


def images_in(folder: Path, suffixes: frozenset[str] = SUFFIXES) -> list[Path]:
    """A folder's images, with frame2 before frame10."""
    found = [path for path in folder.iterdir() if path.suffix.lower() in suffixes and not path.name.startswith(".")]
    return natsorted(found, alg=ns.PATH | ns.IGNORECASE)


class Images(Reader):
    def __init__(self, path: Path, fps: float) -> None:
        self._files = images_in(path) if path.is_dir() else [path]
        self.path, self.name, self.fps, self.length = path, str(path), fps, len(self._files)
        self._first = 0
        self.stem = folder_name(path) if path.is_dir() else path.stem

    def open(self) -> None:
        if not self._files:
            raise EyelineError(f"cannot open {self.name}: the folder holds no images")

    def seek(self, stamp: float) -> None:
        self._first = min(round(stamp * self.fps), len(self._files) - 1)

    def pictures(self) -> Iterator[Picture]:
        failures: list[EyelineError] = []
        for index, file in enumerate(self._files[self._first :], self._first):
            try:
                yield Picture(read_image(file), index / self.fps)
            except EyelineError as error:
                failures.append(error)
                self.warning = f"{len(failures)} of the images in {self.name} were left out ({failures[0]})"
        if len(failures) == len(self._files):
            raise failures[0]

    def close(self) -> None:
        """No file stays open."""
