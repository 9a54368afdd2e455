"""Settings by their dotted names, and the TOML files that hold them."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .errors import EyelineError
from .presets import preset_values
from .section import Section, fault_in
from .settings import Settings
from .text import read_toml

LARGEST_FILE_MB = 1
LISTS, SOURCES = ("targets", "ignore"), "sources"
PATHS = {"background.image", "camera.calibration", "head.model", "suit.model"}


def setting_names() -> list[str]:
    sections = ((name, values) for name, values in Settings() if isinstance(values, Section))
    return [f"{section}.{name}" for section, values in sections for name in type(values).model_fields] + [*LISTS]


def load_settings(
    file: str | os.PathLike[str] | None = None, overrides: Mapping[str, Any] | None = None, preset: str | None = None
) -> Settings:
    """The defaults, then a preset, then a TOML file, then `overrides` such as `{"camera.fov": 78}`.

    Paths in the file count from the file's folder. Raises `EyelineError` naming a wrong setting.
    """
    common, own = read_values(file)
    common = preset_values(preset) | common
    sources = {name: changed(Settings(), common | values | dict(overrides or {})) for name, values in own.items()}
    return changed(Settings(), common | dict(overrides or {})).model_copy(update={SOURCES: sources})


def changed(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """The settings with other values for some dotted names."""
    sections: dict[str, Any] = {name: dict(part) if isinstance(part, Section) else part for name, part in settings}
    known = setting_names()
    for name, value in values.items():
        if name not in known:
            same_end = [other for other in known if other.partition(".")[2] == name.rpartition(".")[2]]
            close = same_end or difflib.get_close_matches(name, known, 1)
            hint = f"; did you mean {' or '.join(close)}?" if close else "; the settings are listed in docs/settings.md"
            raise EyelineError(f"there is no setting {name!r}{hint}")
        section, _, key = name.partition(".")
        sections[section] = sections[section] | {key: value} if key else value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("page", "token"):
            raise EyelineError("page.token needs 16 to 128 letters, digits, '-' or '_'") from None
        raise EyelineError(fault_in(error, 2)) from None


def rooted(settings: Settings, home: Path) -> Settings:
    """The settings with their paths counted from that folder."""
    values = {name: value for name, value in plain_values(settings, tuple(PATHS)).items() if value}
    return changed(settings, _rooted(values, home))


def plain_values(settings: Settings, names: tuple[str, ...]) -> dict[str, Any]:
    """Those settings as numbers, text, lists and dictionaries."""
    whole = settings.model_dump(mode="json") | settings.model_dump(mode="json", include={*LISTS}, exclude_defaults=True)
    parts = {name: name.partition(".") for name in names}
    return {name: whole[section][key] if key else whole[section] for name, (section, _, key) in parts.items()}


def read_values(file: str | os.PathLike[str] | None) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """A file's values by their dotted names: those for all sources, and those for each source that it names."""
    if file is None:
        return {}, {}
    path = Path(file)
    tables = read_toml(path, LARGEST_FILE_MB)
    sources = tables.pop(spelled(tables, SOURCES), {})
    if not isinstance(sources, dict) or not all(isinstance(own, dict) for own in sources.values()):
        raise EyelineError(f'in {path}, write a source\'s own settings under a title such as [sources."0".camera]')
    return _dotted(tables, path), {name: _dotted(own, path) for name, own in sources.items()}


def spelled(table: Mapping[str, Any], key: str) -> str:
    """The key in the letter case that the table has it in."""
    return next((other for other in table if other.lower() == key), key)


def _dotted(tables: Mapping[str, Any], file: Path) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for section, table in tables.items():
        if section.lower() in LISTS:
            items = table if isinstance(table, list) else [table]
            table = [{k.lower(): v for k, v in item.items()} if isinstance(item, dict) else item for item in items]
        entries = {f"{section}.{key}": table[key] for key in table} if isinstance(table, dict) else {section: table}
        for name, value in entries.items():
            if name.lower() in values:
                raise EyelineError(f"{file} sets {name.lower()} twice")
            values[name.lower()] = value
    return _rooted(values, file.parent)


def _rooted(values: dict[str, Any], home: Path) -> dict[str, Any]:
    for name in values.keys() & PATHS:
        if isinstance(values[name], str):
            values[name] = home / values[name]
        elif isinstance(values[name], list):
            values[name] = [home / str(each) for each in values[name]]
    return values
