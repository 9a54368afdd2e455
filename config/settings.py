"""Every setting, with its type, range and default. docs/settings.md describes them."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from .errors import EyelineError

Layer = Literal["masks", "heads", "arrows", "labels", "looks", "boxes"]
LAYERS: tuple[Layer, ...] = get_args(Layer)
LARGEST_FILE_BYTES = 1 << 20


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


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
    baseline: float | None = Field(default=None, ge=0.005, le=5)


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
    interval: float = Field(default=0.1, ge=0, le=2)
    threshold: float = Field(default=0.55, ge=0.05, le=1)
    pixels: int = Field(default=110_592, ge=64 * 64, le=1920 * 1088)


class TrackingSettings(Section):
    memory: float = Field(default=30, ge=0, le=86_400)


class CutSettings(Section):
    solver: Literal["eyeline", "pymaxflow"] = "eyeline"
    smoothness: float = Field(default=3, ge=0, le=100)
    pixels: int = Field(default=330_000, ge=64 * 64, le=3840 * 2160)


class HeadSettings(Section):
    height: float = Field(default=0.26, ge=0.1, le=0.5)
    stature: float = Field(default=1.7, ge=0.5, le=2.5)


class AttentionSettings(Section):
    shortest_look: float = Field(default=0.3, ge=0)
    longest_gap: float = Field(default=0.2, ge=0)
    tolerance: float = Field(default=9, ge=1, le=60)
    camera: bool = True


class OverlaySettings(Section):
    layers: tuple[Layer, ...] = ("masks", "heads", "arrows", "labels", "looks")

    @field_validator("layers", mode="before")
    @classmethod
    def _listed(cls, names: Any) -> Any:
        return names.replace(",", " ").split() if isinstance(names, str) else names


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
    overlay: OverlaySettings = OverlaySettings()
    page: PageSettings = PageSettings()


def setting_names() -> list[str]:
    return [f"{section}.{name}" for section, values in Settings() for name in type(values).model_fields]


def load_settings(file: str | os.PathLike[str] | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, then a TOML file, then `overrides` such as `{"camera.fov": 78}`.

    Paths in the file count from the file's folder. Raises `EyelineError` naming a wrong setting.
    """
    values = _read(Path(file)) if file is not None else {}
    sections: dict[str, dict[str, Any]] = {}
    known = setting_names()
    for name, value in (values | dict(overrides or {})).items():
        if name not in known:
            same_end = [other for other in known if other.partition(".")[2] == name.rpartition(".")[2]]
            close = same_end or difflib.get_close_matches(name, known, 1)
            hint = f"; did you mean {' or '.join(close)}?" if close else "; the settings are listed in docs/settings.md"
            raise EyelineError(f"there is no setting {name!r}{hint}")
        section, _, key = name.partition(".")
        sections.setdefault(section, {})[key] = value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"][:2]))
        if name == "page.token":
            raise EyelineError("page.token needs 16 to 128 letters, digits, '-' or '_'") from None
        raise EyelineError(f"{name} cannot be {fault['input']!r}: {fault['msg'].replace('Input', 'it', 1)}") from None


def _read(file: Path) -> dict[str, Any]:
    """The file's values by their dotted names."""
    try:
        if file.stat().st_size > LARGEST_FILE_BYTES:
            raise EyelineError(f"{file} is over 1 MB, too large for a settings file")
        tables = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise EyelineError(f"cannot read the settings file {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise EyelineError(f"{file} is not UTF-8 text; save it with that encoding") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise EyelineError(f"{file} is not valid TOML: {error}") from None
    values: dict[str, Any] = {}
    for section, table in tables.items():
        entries = {f"{section}.{key}": table[key] for key in table} if isinstance(table, dict) else {section: table}
        for name, value in entries.items():
            if name.lower() in values:
                raise EyelineError(f"{file} sets {name.lower()} twice")
            values[name.lower()] = value
    for name in values.keys() & {"background.image", "camera.calibration"}:
        if isinstance(values[name], str):
            values[name] = file.parent / values[name]
        elif isinstance(values[name], list):
            values[name] = [file.parent / str(each) for each in values[name]]
    return values
