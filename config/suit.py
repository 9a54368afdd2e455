"""The description of a motion-capture suit: eight segments, each of its own colour."""

from itertools import combinations
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from .errors import EyelineError
from .section import Section, fault_in
from .text import read_toml

SEGMENTS = (
    "head", "torso", "left_upper_arm", "right_upper_arm", "left_forearm", "right_forearm", "left_leg", "right_leg",
)  # fmt: skip
HEAD, TORSO, UPPER_ARMS, FOREARMS, LEGS = 0, 1, (2, 3), (4, 5), (6, 7)
LEAST_DIFFERENCE = 25

Level = Annotated[int, Field(ge=0, le=255)]


class Cloth(Section):
    """`natural` is for a head that shows the wearer's skin and hair. `pattern_srgb` is for dots or stripes."""

    label: int = Field(ge=1, le=255)
    srgb: tuple[Level, Level, Level]
    pattern_srgb: tuple[Level, Level, Level] | None = None
    natural: bool = False


class Suit(Section):
    segments: dict[str, Cloth]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if unknown := self.segments.keys() - SEGMENTS:
            raise ValueError(f"there is no segment {min(unknown)!r}; they are {', '.join(SEGMENTS)}")
        if missing := [name for name in SEGMENTS if name not in self.segments]:
            raise ValueError(f"segments.{missing[0]} is missing")
        if bare := [name for name in SEGMENTS[1:] if self.segments[name].natural]:
            raise ValueError(f"only the head can be natural, not {bare[0]}")
        for (name, one), (other_name, other) in combinations(self.segments.items(), 2):
            if one.label == other.label:
                raise ValueError(f"{name} and {other_name} have the same label")
            alike = max(abs(a - b) for a, b in zip(one.srgb, other.srgb, strict=True)) < LEAST_DIFFERENCE
            if alike and "head" not in (name, other_name):
                raise ValueError(f"{name} and {other_name} are too alike in colour to be told apart")
        return self

    @property
    def cloths(self) -> list[Cloth]:
        """In the order of `SEGMENTS`."""
        return [self.segments[name] for name in SEGMENTS]

    @classmethod
    def load(cls, path: Path | str) -> Suit:
        try:
            return cls.model_validate(read_toml(Path(path), 1))
        except ValidationError as error:
            raise EyelineError(f"{path}: {fault_in(error)}") from None
