"""What all settings share: they are frozen and checked, and a fault in them reads as one line."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f\x{fffe}\x{ffff}]*$"  # XML holds no others.
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=80, pattern=PRINTABLE)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def fault_in(error: ValidationError, depth: int | None = None) -> str:
    """The first fault, with the first `depth` parts of its value's name. Items of a list count from 1."""
    fault = error.errors()[0]
    listed = fault["loc"][1:2] and isinstance(fault["loc"][1], int)
    parts = fault["loc"][: depth and depth + bool(listed)]
    name = ".".join(str(part + 1 if isinstance(part, int) else part) for part in parts)
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    if fault["type"] == "extra_forbidden":
        return f"there is no {name}"
    if fault["type"] == "missing":
        return f"{name} is missing, or lacks a value"
    if fault["type"] == "string_pattern_mismatch":
        return f"{name} cannot hold line breaks or other control characters"
    return f"{name or 'that'} cannot be {fault['input']!r:.100}: {fault['msg'].replace('Input', 'it', 1)}"
