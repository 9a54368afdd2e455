"""How near the pose's joints come to true ones, and how long Li, Lu and Shao's method takes for a person."""

from pathlib import Path

import numpy as np

from eyeline.capture import Frame
from eyeline.config import load_settings
from eyeline.pipeline.cues.limbs import HAND
from eyeline.pipeline.cues.parts import heading

from .ablation import timed
from .measures import matches
from .stills import photographs, scenes

NEAR, ELBOWS, WRISTS = 0.3, slice(7, 9), slice(9, 11)  # The first is a share of the torso's length.


def report(data: Path) -> None:
    near: dict[str, list[bool]] = {"elbows": [], "wrists": []}
    for scene, labelled in scenes(data / "eval/stills/coco-upperbody"):
        for i, j in matches((p.box for p in scene.people), (person["bbox"] for person in labelled), 0.5):
            if parts := scene.parts(scene.people[i]):
                joints = np.reshape(labelled[j]["keypoints"], (-1, 3))
                for name, true, along in (("elbows", joints[ELBOWS], -0.5), ("wrists", joints[WRISTS], 1 / HAND - 0.5)):
                    arms = [part for part in parts if part.name.endswith("lower_arm")]
                    found = np.array(
                        [complex(p.x, p.y) + along * p.length * heading(np.radians(p.angle)) for p in arms]
                    )
                    near[name] += [
                        abs(found - complex(x, y)).min() < NEAR * parts[1].length for x, y, seen in true if seen
                    ]
    for name, hits in near.items():
        print(
            f"pose, coco-upperbody: {np.mean(hits):.0%} of {len(hits)} {name} lie within {NEAR} torsos of a found one"
        )
    added = []
    for image, _ in photographs(data / "eval/stills/ccp-fullbody"):
        times: list[float] = []
        for cues in ("pose,colour", "network"):
            (scene,) = timed(load_settings(overrides={"cut.cues": cues}), [Frame.from_image(image)], times)
        added += [(times[0] - times[1]) / len(scene.people)] if scene.people else []
    print(f"pose,colour, ccp-fullbody: {np.median(added):.1f} ms a person more than the network's cue")
