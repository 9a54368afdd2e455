"""Every setting, with its type, range and default. docs/settings.md describes them."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from .places import MOST_PLACES, NamedTarget, Region
from .section import Section

Layer = Literal["masks", "heads", "arrows", "labels", "looks", "boxes", "pose", "contours", "targets", "suit"]
LAYERS: tuple[Layer, ...] = get_args(Layer)
Cue = Literal["network", "background", "depth", "previous", "colour", "pose", "contour", "trim"]
DEFAULT_CUES: tuple[Cue, ...] = ("network", "background", "depth", "previous", "colour")
Listed = BeforeValidator(lambda names: names.replace(",", " ").split() if isinstance(names, str) else names)
POSSIBLE_BASELINE_M = 0.005, 5.0


class CameraSettings(Section):
    fov: float | None = Field(default=None, ge=1, le=170)
    calibration: tuple[Path, ...] = Field(default=(), max_length=2)
    units: Literal["m", "cm", "mm"] | None = None
    height: float | None = Field(default=None, gt=0, le=100)
    tilt: float | None = Field(default=None, ge=-60, le=90)

    @field_validator("calibration", mode="before")
    @classmethod
    def _one_or_two(cls, files: Any) -> Any:
        return (files,) if isinstance(files, str | os.PathLike) else files


class StereoSettings(Section):
    side_by_side: bool = False
    baseline: float | None = Field(default=None, ge=POSSIBLE_BASELINE_M[0], le=POSSIBLE_BASELINE_M[1])


class DepthSettings(Section):
    scale: float | None = Field(default=None, gt=0, le=1e6)


class CaptureSettings(Section):
    width: int = Field(default=1280, ge=16, le=8192)
    height: int = Field(default=720, ge=16, le=8192)
    fps: float = Field(default=30, gt=0, le=1000)
    timeout: float = Field(default=5, gt=0, le=600)


class BackgroundSettings(Section):
    enabled: bool = True
    image: Path | None = None
    memory: float = Field(default=10, gt=0)


class DetectionSettings(Section):
    method: Literal["network", "silhouette"] = "network"
    interval: float = Field(default=0.1, ge=0, le=2)
    threshold: float = Field(default=0.55, ge=0.05, le=1)
    pixels: int = Field(default=110_592, ge=64 * 64, le=1920 * 1088)


class TrackingSettings(Section):
    memory: float = Field(default=30, ge=0, le=86_400)


class CutSettings(Section):
    cues: Annotated[tuple[Cue, ...], Field(min_length=1), Listed] = DEFAULT_CUES
    refresh: float = Field(default=0.3, ge=0, le=3600)
    contour_norm: Literal["l1", "l1-sqrt", "l2", "l2-hyst"] = "l2"
    solver: Literal["eyeline", "pymaxflow"] = "eyeline"
    smoothness: float = Field(default=3, ge=0, le=100)
    pixels: int = Field(default=330_000, ge=64 * 64, le=3840 * 2160)


class HeadSettings(Section):
    method: Literal["network", "moments"] = "network"
    model: Path | None = None
    height: float = Field(default=0.26, ge=0.1, le=0.5)
    stature: float = Field(default=1.7, ge=0.5, le=2.5)


class AttentionSettings(Section):
    shortest_look: float = Field(default=0.3, ge=0)
    longest_gap: float = Field(default=0.2, ge=0)
    tolerance: float = Field(default=9, ge=1, le=60)
    camera: bool = True


class SuitSettings(Section):
    model: Path | None = None


class OverlaySettings(Section):
    layers: Annotated[tuple[Layer, ...], Listed] = ("masks", "heads", "arrows", "labels", "looks", "targets", "suit")


class SessionSettings(Section):
    pictures: bool = True
    participants: int | None = Field(default=None, ge=1, le=100)
    hours: float = Field(default=12, gt=0, le=24 * 31)
    cap: float | None = Field(default=None, gt=0)


class RunSettings(Section):
    cores: int | None = Field(default=None, ge=1, le=1024)


class PageSettings(Section):
    port: int = Field(default=0, ge=0, le=65535)
    token: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{16,128}$", repr=False, exclude=True)
    browser: bool = True


class Settings(Section):
    """All settings, by section: `Settings(camera={"fov": 78})`."""

    camera: CameraSettings = CameraSettings()
    stereo: StereoSettings = StereoSettings()
    depth: DepthSettings = DepthSettings()
    capture: CaptureSettings = CaptureSettings()
    background: BackgroundSettings = BackgroundSettings()
    detection: DetectionSettings = DetectionSettings()
    tracking: TrackingSettings = TrackingSettings()
    cut: CutSettings = CutSettings()
    head: HeadSettings = HeadSettings()
    attention: AttentionSettings = AttentionSettings()
    suit: SuitSettings = SuitSettings()
    overlay: OverlaySettings = OverlaySettings()
    session: SessionSettings = SessionSettings()
    run: RunSettings = RunSettings()
    page: PageSettings = PageSettings()
    targets: tuple[NamedTarget, ...] = Field(default=(), max_length=MOST_PLACES)
    ignore: tuple[Region, ...] = Field(default=(), max_length=MOST_PLACES)
    sources: dict[str, Settings] = Field(default={}, exclude=True)

    @model_validator(mode="after")
    def _targets_fit(self) -> Self:
        names = [target.name.casefold() for target in self.targets]
        for target in self.targets:
            if names.count(target.name.casefold()) > 1:
                raise ValueError(f"two targets are named {target.name!r}")
            if target.room and None in (self.camera.height, self.camera.tilt):
                raise ValueError(f"the target {target.name!r} is placed in the room: give the camera's height and tilt")
        return self

    def of(self, *names: str) -> Settings:
        """The settings for the source that goes by these names."""
        return next((self.sources[name] for name in names if name in self.sources), self)
