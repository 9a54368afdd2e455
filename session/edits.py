"""What a user can change in a session, and the file that keeps it apart from the measurements."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Base64Bytes, Field, StringConstraints, TypeAdapter, ValidationError, model_validator

from ..config import EyelineError
from ..config.section import Name, Section, fault_in
from .format import EDITS

SCORING = (
    *("targets", "ignore", "camera.tilt", "camera.height"),
    *("attention.shortest_look", "attention.longest_gap", "attention.tolerance", "attention.camera"),
)
UNDO = b'{"kind":"undo"}'
Id = Annotated[int, Field(ge=1, lt=1 << 31)]
Time = Annotated[float, Field(ge=0)]


class Rename(Section):
    kind: Literal["name"]
    person: Id
    name: Name


class Stretch(Section):
    """From `start` up to `end`, or to the session's end."""

    person: Id
    start: Time = 0.0
    end: Time | None = None

    @model_validator(mode="after")
    def _forward(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"the end, {self.end:g} s, must come after the start, {self.start:g} s")
        return self


class Relabel(Stretch):
    """The person becomes the `other`; in a swap, the other also becomes the person. A split's other is a new id."""

    kind: Literal["merge", "split", "swap"]
    other: Id


class Ignore(Stretch):
    kind: Literal["ignore"]


class Join(Section):
    """`ids` has each track's participant, or 0."""

    kind: Literal["participants"]
    count: int = Field(ge=1, le=100)
    ids: dict[Id, Annotated[int, Field(ge=0, le=100)]] = Field(default={})


class Correction(Stretch):
    """The person's true target. What is left of the span that it `replaces` becomes elsewhere."""

    kind: Literal["look"]
    end: Time
    target: Id | Name
    replaces: tuple[Time, Time] | None = None


class Note(Section):
    """Without text it is a marker."""

    kind: Literal["note", "remove note"]
    time: Time
    text: Annotated[
        str,
        StringConstraints(strip_whitespace=True, max_length=4000, pattern=r"^[^\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]*$"),
    ] = ""


class Rescore(Section):
    kind: Literal["settings"]
    values: dict[str, Any]

    @model_validator(mode="after")
    def _no_new_pass(self) -> Self:
        for name in self.values.keys() - {*SCORING}:
            raise ValueError(f"{name} needs a new pass over the video; these do not: {', '.join(SCORING)}")
        return self


class Masks(Section):
    """Accepted masks of one person: for each frame's number, its time and the mask, packed at the picture's size."""

    kind: Literal["masks"]
    person: Id
    frames: dict[Id, tuple[Time, Base64Bytes]] = Field(min_length=1)


type Edit = Rename | Relabel | Ignore | Join | Correction | Note | Rescore | Masks
_EDIT: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="kind")])


def checked(fields: Mapping[str, Any]) -> Edit:
    try:
        return _EDIT.validate_python(fields)
    except ValidationError as error:
        raise EyelineError(fault_in(error)) from None


def read_edits(folder: Path) -> list[Edit]:
    """Those that are in force. A last line that was cut off is left out."""
    edits: list[Edit] = []
    for line in (folder / EDITS).read_bytes().split(b"\n")[:-1] if (folder / EDITS).exists() else ():
        if line.strip() == UNDO and edits:
            edits.pop()
        elif line.strip():
            edits.append(_EDIT.validate_json(line))
    return edits


def append_edit(folder: Path, edit: Edit | None) -> None:
    """None takes the last one back. Lines are only ever added, so no failure costs an earlier edit."""
    try:
        if (folder / EDITS).is_symlink():
            raise EyelineError(f"cannot store the edit: {folder / EDITS} is a link")
        with (folder / EDITS).open("a+b") as file:
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)
            file.write((edit.model_dump_json().encode() if edit else UNDO) + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise EyelineError(f"cannot store the edit in {folder}: {error.strerror}") from None
