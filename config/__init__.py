"""Typed settings, and the error that Eyeline raises for anything a user can put right."""

from .errors import EyelineError
from .files import load_settings
from .settings import LAYERS, Settings

__all__ = ["LAYERS", "EyelineError", "Settings", "load_settings"]
