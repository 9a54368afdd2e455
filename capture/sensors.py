"""Which sources give depth, and the reader for those that need an SDK."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..calibration import Camera
from ..config import EyelineError, Settings
from .depth import in_metres, unit_of
from .driver_process import DriverProcess
from .reader import Picture, Reader
from .rgbd import RgbdFolder
from .tum import COLOUR_LIST, DEPTH_LIST

RECORDINGS = (".bag", ".db3")
START_S, FILE_PATIENCE_S = 10.0, 60.0
TO_BGR = {
    "bgr8": None,
    "rgb8": cv2.COLOR_RGB2BGR,
    "bgra8": cv2.COLOR_BGRA2BGR,
    "rgba8": cv2.COLOR_RGBA2BGR,
    "yuyv": cv2.COLOR_YUV2BGR_YUYV,
    "uyvy": cv2.COLOR_YUV2BGR_UYVY,
    "y8": cv2.COLOR_GRAY2BGR,
}


def depth_reader(source: str, settings: Settings) -> Reader | None:
    """The reader, not yet opened, if `source` names a depth sensor, its recording or an RGB-D folder."""
    path, capture = Path(source), settings.capture
    if source.lower() == "kinect":
        reader = Sensor("kinect", "kinect_driver.live", capture.timeout)
    elif named := re.fullmatch(r"(?i)realsense(?::([\w-]*))?", source):
        mode = {"width": capture.width, "height": capture.height, "fps": round(capture.fps)}
        name = f"realsense:{named[1]}" if named[1] else "realsense"
        reader = Sensor(name, "realsense_driver.live", capture.timeout, None, serial=named[1] or None, **mode)
    elif path.suffix.lower() in RECORDINGS and path.is_file() and path.stat().st_size:
        if path.suffix != ".db3" and path.suffix.lower() == ".db3":
            raise EyelineError(f"cannot open {path}: the RealSense SDK needs .db3 in lower case; rename the file")
        file = str(path.absolute())
        reader = Sensor(source, "realsense_driver.recording", FILE_PATIENCE_S, path, file=file)
    elif (path / COLOUR_LIST).exists() or (path / DEPTH_LIST).exists():
        return RgbdFolder(path, settings.depth.scale)
    else:
        return None
    if settings.depth.scale:
        raise EyelineError(f"--depth-scale is for RGB-D folders; {reader.name} states its own")
    return reader


def list_sensors() -> dict[str, str]:
    """The name of each attached depth sensor whose SDK is installed, by the source that opens it."""
    found: dict[str, str] = {}
    with ExitStack() as stack:
        drivers = ("realsense_driver.attached", "kinect_driver.attached")
        for process in [stack.enter_context(closing(DriverProcess(name, name, START_S))) for name in drivers]:
            with suppress(EyelineError):
                found |= process.receive(START_S, dict) or {}
    return found


class Sensor(Reader):
    """A depth sensor, or its recording at `path`.

    The driver's first message has the `fps`, and may have a `length` and the `serial` to open next time. Each later one
    is a `warning` or a frame: `stamp`, `colour` and its `format`, `camera` as OpenCV has it, `depth` and its `unit_m`.
    """

    def __init__(self, name: str, driver: str, timeout_s: float, path: Path | None = None, **arguments: Any) -> None:
        self.name, self.path, self.live = name, path, path is None
        self.stem = path.stem if path else name.replace(":", "-")
        self._driver, self._timeout_s, self._arguments = driver, timeout_s, arguments
        self._process: DriverProcess | None = None

    def open(self) -> None:
        patience_s = max(self._timeout_s, START_S)
        self._process = process = DriverProcess(self._driver, f"cannot read {self.name}", patience_s, **self._arguments)
        try:
            about = process.receive(patience_s, dict) or {}
        except BaseException:
            self.close()
            raise
        self.fps, self.length = about.get("fps") or self.fps, about.get("length")
        if "serial" in about:  # After a gap, another camera must not take this one's place.
            self._arguments["serial"] = about["serial"]

    def pictures(self) -> Iterator[Picture]:
        process = self._process
        while process and (item := process.receive(self._timeout_s, self._copy)):
            if isinstance(item, Picture):
                yield item
            else:
                self.warning = f"{self.name} is incomplete: {item}"

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    abort = close

    def _copy(self, message: dict[str, Any]) -> Picture | str:
        if "warning" in message:
            return message["warning"]
        if message["format"] not in TO_BGR:
            raise EyelineError(
                f"cannot read {self.name}: its colour is {message['format']}; these work: {', '.join(TO_BGR)}"
            )
        height, width = message["colour"].shape[:2]
        channels, code = message["colour"].view(np.uint8).reshape(height, width, -1), TO_BGR[message["format"]]
        image = channels.copy() if code is None else cv2.cvtColor(channels, code)
        depth = unit = None
        if "depth" in message:
            depth, unit = in_metres(message["depth"], message["unit_m"]), unit_of(message["depth"], message["unit_m"])
        camera = None
        if lens := message["camera"]:
            model = tuple(lens.get("distortion", ())), lens.get("fisheye", False)
            camera = Camera(width, height, lens["fx"], lens["fy"], lens["cx"] + 0.5, lens["cy"] + 0.5, *model)
        return Picture(image, message["stamp"], depth=depth, camera=camera, depth_unit=unit)
