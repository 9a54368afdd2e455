"""The text files of an RGB-D folder in the TUM layout: two lists of timed images, and optional intrinsics."""

import re
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..calibration import Camera
from ..config import EyelineError
from ..config.section import fault_in
from ..config.text import read_text
from .images import SUFFIXES

COLOUR_LIST, DEPTH_LIST, INTRINSICS = "rgb.txt", "depth.txt", "intrinsics.json"
LARGEST_FILE_MB = 100
LONGEST_STEP_S = 10.0
PADDING = " \t\xa0,;|\"'"
ROW = re.compile(rf"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?)[{PADDING}]+(.+)")
COMMENT = re.compile(r"(?:^|\s)#(?!N/A|[A-Z/0]+[!?]).*")  # A spreadsheet's #VALUE! is no comment.
IMAGE = re.compile(rf"(?i)\S(?:{'|'.join(map(re.escape, SUFFIXES))})\b")
SECOND_NUMBER = re.compile(r"[\d.]+[\t,;|\"']|[\d.]+ .*[/\\]")  # A decimal comma, or a further column.


class Intrinsics(BaseModel):
    """What intrinsics.json may say. The principal point and the distortion are OpenCV's."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    width: int | None = Field(default=None, gt=0)
    height: int | None = Field(default=None, gt=0)
    fx: float | None = Field(default=None, gt=0)
    fy: float | None = Field(default=None, gt=0)
    cx: float | None = None
    cy: float | None = None
    distortion: tuple[float, ...] = ()
    depth_unit_m: float | None = Field(default=None, ge=1e-6, le=1)

    def camera(self, width: int, height: int) -> Camera | None:
        """The camera at the size that the file states, or else at the size given."""
        if self.fx is None or self.fy is None or self.cx is None or self.cy is None:
            return None
        size = self.width or width, self.height or height
        return Camera(*size, self.fx, self.fy, self.cx + 0.5, self.cy + 0.5, self.distortion)


def read_intrinsics(file: Path) -> Intrinsics:
    if not file.exists():
        return Intrinsics()
    try:
        found = Intrinsics.model_validate_json(read_text(file, LARGEST_FILE_MB))
    except ValidationError as error:
        raise EyelineError(f"cannot read {file}: {fault_in(error)}") from None
    missing = [name for name in ("fx", "fy", "cx", "cy") if getattr(found, name) is None]
    if missing and (len(missing) < 4 or found.depth_unit_m is None):
        raise EyelineError(f"{file} lacks {', '.join(missing)}")
    if len(found.distortion) not in (0, 4, 5, 8, 12, 14):
        raise EyelineError(f"{file} has {len(found.distortion)} distortion coefficients, not 4, 5, 8, 12 or 14")
    for name in found.model_extra or ():
        # Tools use depth_scale both for units a metre and for metres a unit.
        if found.depth_unit_m is None and re.search(r"(?i)depth.?(scale|unit|factor)", name):
            raise EyelineError(f"{file} has {name}: give it as depth_unit_m, in metres (0.001 for millimetres)")
    return found


def read_list(file: Path) -> tuple[np.ndarray, list[str]]:
    """The times in rising order, and the name of the image for each."""
    rows: set[tuple[float, str]] = set()
    for number, line in enumerate(read_text(file, LARGEST_FILE_MB).splitlines(), 1):
        text = COMMENT.sub("", line.lstrip(PADDING)).rstrip(PADDING)
        if not text or not (rows or IMAGE.search(text)):  # Whatever stands above the first image is a title.
            continue
        row = ROW.fullmatch(text)
        if not row or not IMAGE.fullmatch(text, text.rfind(".") - 1) or "\0" in text or SECOND_NUMBER.match(row[2]):
            raise EyelineError(
                f"line {number} of {file} must be seconds, with a decimal point, and then an image, not {line[:80]!r}"
            )
        rows.add((float(row[1]), row[2].replace("\\", "/")))
    if not rows:
        raise EyelineError(f"{file} lists no images: each line must be a time in seconds and then an image's name")
    ordered = sorted(rows)
    times = np.array([time for time, _ in ordered])
    step = usual_step(times)
    if step == 0:
        raise EyelineError(f"most times in {file} repeat: have they been rounded?")
    if step is not None and step > LONGEST_STEP_S:
        raise EyelineError(f"the times in {file} are {step:g} apart: they must be in seconds")
    return times, [name for _, name in ordered]


def usual_step(times: np.ndarray) -> float | None:
    return float(np.median(np.diff(times))) if len(times) > 1 else None
