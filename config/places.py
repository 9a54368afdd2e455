"""Named targets, and regions of the picture to ignore."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from .section import Name, Section

CAMERA, ELSEWHERE, UNKNOWN = "camera", "elsewhere", "unknown"
MOST_PLACES = 100


def _inside(area: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    x, y, width, height = area
    if min(x, y) < 0 or min(width, height) <= 0 or max(x + width, y + height) > 1.001:
        raise ValueError(f"an area is x, y, width and height as shares of the picture, from 0 to 1, not {list(area)}")
    return area


Area = Annotated[tuple[float, float, float, float], AfterValidator(_inside)]
Metres = Annotated[float, Field(ge=-1000, le=1000)]


def check_name(name: str) -> None:
    """Raises `ValueError` for one that would be taken for something else in a table."""
    if name.casefold() in (CAMERA, ELSEWHERE, UNKNOWN) or name.casefold().removeprefix("person ").isdecimal():
        raise ValueError(f"{name!r} cannot be a name: it has a meaning of its own among the targets")


class NamedTarget(Section):
    """Something to look at: a drawn `area`, a `position` in the camera's frame, or a place in the `room`."""

    name: Name = Field(min_length=1)
    area: Area | None = None
    distance: float | None = Field(default=None, gt=0, le=1000)
    position: tuple[Metres, Metres, Metres] | None = None
    room: tuple[Metres, Metres, Metres] | None = None
    radius: float = Field(default=0.25, gt=0, le=50)

    @model_validator(mode="after")
    def _placed_once(self) -> Self:
        check_name(self.name)
        if [self.area, self.position, self.room].count(None) != 2:
            raise ValueError(f"the target {self.name!r} needs one of area, position and room")
        if self.distance and not self.area:
            raise ValueError(f"the target {self.name!r} has a distance, which only goes with an area")
        return self


class Region(Section):
    area: Area
