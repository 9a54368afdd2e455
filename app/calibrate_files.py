"""The files of a calibration run: which go in, and how they pair up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from ..capture.images import SUFFIXES, images_in
from ..config import EyelineError
from .destination import REPORT_ENDINGS

SIDE_WORDS = {side: re.compile(rf"(?<![a-z]){side[0]}(?![a-z])|(?<!b){side}") for side in ("left", "right")}


@dataclass(frozen=True)
class Take:
    """A photograph, a video or a live source, with the right view if that is separate."""

    source: str
    right: str | None = None

    @property
    def is_photo(self) -> bool:
        return _is_photo(self.source)


def list_takes(sources: Sequence[str], right: str | None, *, cameras: int, side_by_side: bool) -> list[Take]:
    try:
        if right is not None:
            if len(sources) > 1 or side_by_side:
                raise EyelineError("--right goes with one source, the left view, and not with --side-by-side")
            if Path(sources[0]).is_dir() and Path(right).is_dir() and not Path(right).samefile(sources[0]):
                return _paired(_contents(sources[0]), _contents(right))
            return [Take(sources[0], right)]
        if cameras == 2 and not side_by_side:
            return _pairs_among(sources)
        names = [name for source in sources for name in _contents(source)]
    except OSError as error:
        raise EyelineError(f"cannot open {error.filename}: {error.strerror}") from None
    if cameras == 1 and _pairs_by_name(*_by_side(names)):
        raise EyelineError(
            "these images are from a left and a right camera; name those of one, or use `eyeline calibrate stereo`"
        )
    return [Take(name) for name in names]


def _is_photo(name: str) -> bool:
    return Path(name).suffix.lower() in SUFFIXES and "://" not in name


def _contents(source: str) -> list[str]:
    """A folder's images, or else the source itself."""
    if not Path(source).is_dir():
        if _is_photo(source):
            Path(source).stat()
        return [source]
    return [str(path) for path in images_in(Path(source)) if not path.name.endswith(REPORT_ENDINGS)] or [source]


def _pairs_among(sources: Sequence[str]) -> list[Take]:
    takes = _pairs_of(*_by_side([source for source in sources if not Path(source).is_dir()]))
    for folder in (Path(source) for source in sources if Path(source).is_dir()):
        lefts, rights = _by_side([str(path) for path in folder.iterdir() if path.is_dir()])
        if len(lefts) == len(rights) == 1:
            takes += _paired(_contents(lefts[0]), _contents(rights[0]))
        else:
            takes += _pairs_of(*_by_side(_contents(str(folder))))
    if not takes:
        if not re.search(r"://|^\d+$", sources[0]):
            Path(sources[0]).stat()  # A mistyped name is the likelier cause.
        raise EyelineError(
            "found no pairs such as left01.jpg and right01.jpg, nor the folders left and right; "
            "for other sources, give --right SOURCE or --side-by-side"
        )
    return takes


def _by_side(names: Sequence[str]) -> tuple[list[str], list[str]]:
    left, right = ([name for name in names if word.search(Path(name).stem.lower())] for word in SIDE_WORDS.values())
    return [name for name in left if name not in right], [name for name in right if name not in left]


def _pairs_by_name(lefts: Sequence[str], rights: Sequence[str]) -> list[Take]:
    """Those whose names are the same but for the side. Of several such, one in the same folder wins."""
    partners: dict[str, list[str]] = {}
    for name in rights:
        partners.setdefault(SIDE_WORDS["right"].sub("", Path(name).stem.lower()), []).append(name)
    takes = []
    for name in lefts:
        if others := partners.get(SIDE_WORDS["left"].sub("", Path(name).stem.lower())):
            takes.append(Take(name, max(others, key=lambda other: Path(other).parent == Path(name).parent)))
    return takes


def _pairs_of(lefts: Sequence[str], rights: Sequence[str]) -> list[Take]:
    return _paired(lefts, rights) if lefts and rights else []


def _paired(lefts: Sequence[str], rights: Sequence[str]) -> list[Take]:
    """By name, so that a missing image does not shift the rest; or in order, where the names differ."""
    takes = _pairs_by_name(lefts, rights)
    if 2 * len(takes) < min(len(lefts), len(rights)):
        if len(lefts) != len(rights):
            raise EyelineError(
                f"cannot pair {len(lefts)} left images with {len(rights)} right ones: their names differ"
            )
        return [Take(*pair) for pair in zip(lefts, rights, strict=True)]
    used = {name for take in takes for name in (take.source, take.right)}
    for name in (*lefts, *rights):
        if name not in used:
            click.echo(f"Left out {click.format_filename(name)}: it has no partner", err=True)
    return takes
