"""Changes some values in a settings file, and leaves the rest as the user wrote it."""

import shutil
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .errors import EyelineError
from .files import LARGEST_FILE_MB, SOURCES, spelled
from .text import read_text


def save_values(path: Path, values: Mapping[str, Any], source: str | None = None) -> None:
    """Set these dotted names, for one source or for all."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.part")
    text = rewritten(read_text(path, LARGEST_FILE_MB) if path.exists() else "", values, source, path)
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)  # It may hold the page's token.
        draft.write_text(text, "utf-8")
        draft.replace(path)
    except OSError as error:
        raise EyelineError(f"cannot write {path}: {error.strerror}") from None


def rewritten(text: str, values: Mapping[str, Any], source: str | None, path: Path) -> str:
    """The library misplaces some dotted keys, so its result is checked against the same change to plain data."""
    import tomlkit

    try:
        wanted, document = tomllib.loads(text), tomlkit.parse(text)
        _set(wanted, values, source, lambda _: {})
        _set(document, values, source, tomlkit.table)
        if tomllib.loads(text := document.as_string()) == wanted:
            return text
        reason = "put its dotted keys under titles in brackets"
    except (ValueError, AttributeError, tomlkit.exceptions.TOMLKitError) as error:
        reason = str(error)
    raise EyelineError(f"cannot change {path} without spoiling it: {reason}")


def _set(document: Any, values: Mapping[str, Any], source: str | None, new_table: Callable[[bool], Any]) -> None:
    for name, value in values.items():
        *titles, key = name.split(".")
        table = document
        if source:  # Its name is the only key whose letter case matters.
            table = table.setdefault(spelled(table, SOURCES), new_table(True)).setdefault(source, new_table(True))
        for title in titles:
            table = table.setdefault(spelled(table, title), new_table(False))
        key = spelled(table, key)
        if value is None or (value == [] and not source):
            table.pop(key, None)
        elif value and isinstance(value, list) and isinstance(table.get(key), list) and table[key]:
            _update(table[key], value)
        elif table.get(key) != value:
            table[key] = value


def _update(items: Any, wanted: list[dict[str, Any]]) -> None:
    """Entry by entry, since comments belong to the entries."""
    for item, fields in zip(items, wanted, strict=False):
        for key in item.keys() - fields.keys():
            del item[key]
        item.update({key: value for key, value in fields.items() if item.get(key) != value})
    while len(items) > len(wanted):
        del items[len(items) - 1]
    for fields in wanted[len(items) :]:
        items.append(fields)
