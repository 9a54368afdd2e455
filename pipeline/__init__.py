"""From frames to scenes: who is there, where they are, and who looks at whom.

with open_source("talk.mp4") as source:
    for scene in Pipeline().run(source):
        for person in scene.people:
            print(scene.time, person.id, person.position, person.yaw, person.target)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .annotate import depth_mask, follow_mask
    from .cues.parts import Part
    from .episodes import Episode
    from .maxflow import min_cut
    from .orientation import head_orientation
    from .overlay import draw
    from .pipeline import Pipeline
    from .scene import Ellipse, Person, Scene, find_episodes
    from .segments import Segment

__all__ = [
    "Ellipse",
    "Episode",
    "Part",
    "Person",
    "Pipeline",
    "Scene",
    "Segment",
    "depth_mask",
    "draw",
    "find_episodes",
    "follow_mask",
    "head_orientation",
    "min_cut",
]
_HOMES = {
    **dict.fromkeys(("Ellipse", "Person", "Scene", "find_episodes"), "scene"),
    **dict.fromkeys(("depth_mask", "follow_mask"), "annotate"),
    "Episode": "episodes",
    "Part": "cues.parts",
    "Pipeline": "pipeline",
    "Segment": "segments",
    "draw": "overlay",
    "head_orientation": "orientation",
    "min_cut": "maxflow",
}


def __getattr__(name: str) -> Any:
    """A name's module is imported when it is first used, so that work on stored sessions starts soon."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
