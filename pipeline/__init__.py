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
    from .episodes import Episode
    from .maxflow import min_cut
    from .orientation import head_orientation
    from .overlay import draw
    from .pipeline import Pipeline
    from .scene import Ellipse, Person, Scene, find_episodes

__all__ = [
    "Ellipse",
    "Episode",
    "Person",
    "Pipeline",
    "Scene",
    "depth_mask",
    "draw",
    "find_episodes",
    "follow_mask",
    "head_orientation",
    "min_cut",
]
_HOMES = ("episodes", "scene", "overlay", "maxflow", "orientation", "pipeline", "annotate")  # The quickest first.


def __getattr__(name: str) -> Any:
    """A name's module is imported when it is first used, so that work on stored sessions starts soon."""
    for home in _HOMES if name in __all__ else ():
        if found := getattr(import_module(f".{home}", __name__), name, None):
            return globals().setdefault(name, found)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
