"""Cameras, stereo rigs and their calibration."""

from .camera import Camera, Rig
from .files import load_calibration

__all__ = ["Camera", "Rig", "load_calibration"]
