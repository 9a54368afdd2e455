"""Reads calibration files."""

from __future__ import annotations

from pathlib import Path

from .camera import Camera, Rig


def load_calibration(
    paths: tuple[Path, ...], size: tuple[int, int], units: str | None = None, *, stereo: bool = True
) -> Camera | Rig:
    raise NotImplementedError
