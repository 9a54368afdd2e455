"""Reads the text files that users write."""

import tomllib
from pathlib import Path
from typing import Any

from .errors import EyelineError


def read_text(path: Path, most_mb: int) -> str:
    try:
        if path.stat().st_size > most_mb << 20:
            raise EyelineError(f"{path} is over the limit of {most_mb} MB")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise EyelineError(f"cannot open {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise EyelineError(f"{path} is not UTF-8 text; save it with that encoding") from None


def read_toml(path: Path, most_mb: int) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, most_mb))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise EyelineError(f"{path} is not valid TOML: {error}") from None
