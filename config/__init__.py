"""Typed settings, and the error that Eyeline raises for anything a user can put right."""

from .errors import EyelineError
from .settings import LAYERS, Settings, load_settings

__all__ = ["LAYERS", "EyelineError", "Settings", "load_settings"]
