"""Cameras and their geometry."""

from .camera import Camera

__all__ = ["Camera"]
