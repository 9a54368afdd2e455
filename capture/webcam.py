"""Webcams, through OpenCV."""

import sys
from collections.abc import Iterator

import cv2

from ..config import EyelineError
from ..config.settings import CaptureSettings
from .reader import Picture, Reader

BACKEND = {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_ANY)
FAILED_READS = 5


def list_webcams() -> dict[int, str]:
    """The name of each attached camera, by its number. None is switched on."""
    from cv2_enumerate_cameras import enumerate_cameras

    return dict(sorted((camera.index, camera.name) for camera in enumerate_cameras(BACKEND)))


class Webcam(Reader):
    live = True

    def __init__(self, number: int, settings: CaptureSettings) -> None:
        self.name, self.stem = f"camera {number}", f"camera-{number}"
        self.patience_s = settings.timeout
        self._number, self._settings, self._device = number, settings, cv2.VideoCapture()

    @property
    def titles(self) -> tuple[str, ...]:
        return str(self._number), *super().titles

    def open(self) -> None:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        opened = self._device.open(self._number, BACKEND)
        cv2.utils.logging.setLogLevel(level)
        if not opened:
            raise EyelineError(
                f"cannot open {self.name}: it is missing, in use or not permitted (see `eyeline devices`)"
            )
        # These are wishes: a driver may accept one and ignore it, so the pictures themselves say what size they are.
        self._device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._device.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings.width)
        self._device.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings.height)
        self._device.set(cv2.CAP_PROP_FPS, self._settings.fps)
        granted = self._device.get(cv2.CAP_PROP_FPS)
        self.fps = granted if granted > 0 else self._settings.fps

    def pictures(self) -> Iterator[Picture]:
        failures = 0
        while failures < FAILED_READS:  # An unplugged camera still counts as opened.
            read, image = self._device.read()
            failures = 0 if read else failures + 1
            if read:
                milliseconds = self._device.get(cv2.CAP_PROP_POS_MSEC)
                yield Picture(image, milliseconds / 1000 if milliseconds > 0 else None)
        raise EyelineError(f"{self.name} sends no pictures")

    def close(self) -> None:
        self._device.release()
