"""From frames to scenes: who is there, where they are, and who looks at whom.

with open_source("talk.mp4") as source:
    for scene in Pipeline().run(source):
        for person in scene.people:
            print(scene.time, person.id, person.position, person.yaw, person.target)
"""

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
