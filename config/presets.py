"""Named groups of settings."""

from typing import Any

from .errors import EyelineError

PRESETS: dict[str, dict[str, Any]] = {
    "classic": {
        "detection.method": "silhouette",
        "head.method": "moments",
        "cut.cues": ("background", "depth", "previous"),
    },
}


def preset_values(name: str | None) -> dict[str, Any]:
    if name is not None and name not in PRESETS:
        raise EyelineError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS.get(name or "", {})
