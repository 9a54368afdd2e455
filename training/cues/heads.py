"""Make the examples that the moment classifier ships with.

They are the VALID avatars from all sides under varied light, and real heads whose directions are model-labelled by the
head net, each with its mirror image.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eyeline.pipeline.boxes import extent, twice
from eyeline.pipeline.cues.parts import corners_of
from eyeline.pipeline.moments import SHIPPED, MomentClassifier, head_patch
from eyeline.pipeline.orientation import facing

from ..photos import load_photos
from ..render.figure import HEAD, aimed, head_centre, load_motions, pose
from ..render.gl import Light, Renderer, View
from ..render.valid import load_valid, valid_names
from .people import Seen

SIDE, DISTANCE_M, JITTER, EACH = 96, 3.0, 0.03, 32
SMALLEST_HEAD, MOST_ERROR_DEG, MOST_REAL = 16, 20, 150  # The last is for each direction, before mirroring.
CEILING_LAMP = Light(np.array([0.25, 0.8, 0.55]), np.full(3, 0.5), np.full(3, 0.65), np.full(3, 0.4))


def rendered(avatars: Path, yaws: np.ndarray, *, one_room: bool) -> Iterator[tuple[np.ndarray, float, float]]:
    """For each avatar and each of these yaws, give or take 10 degrees: the head's patch, its yaw and its pitch.

    In `one_room`, the light, the wall and the camera's height stay the same. Boxes are a little off, as found ones are.
    """
    rng, renderer, motion = np.random.default_rng(int(one_room)), Renderer(), load_motions(avatars)["stand_loop"]
    for name in [name for name in valid_names(avatars) if name.endswith("Casual")]:
        figure = load_valid(avatars, name)
        for yaw in yaws + rng.uniform(-10, 10, len(yaws)):
            stance = motion.stance(rng.uniform(0, 5), yaw + rng.normal(0, 15), np.zeros(3))
            stance = stance.with_head(aimed(yaw, rng.normal(0, 5), rng.normal(0, 3)))
            mesh, centre = pose(figure, stance), head_centre(figure, stance)
            eye = centre + np.array([0, 0 if one_room else rng.uniform(-0.3, 1.2), DISTANCE_M])
            view = View.looking(eye, centre, DISTANCE_M * SIDE / 0.45, (SIDE, SIDE))
            renderer.load([(1, mesh)])
            picture = renderer.picture(view, CEILING_LAMP if one_room else Light.random(rng))
            image = picture[..., :3] + (1 - picture[..., 3:] / 255) * (150 if one_room else rng.uniform(40, 220))
            box = corners_of(tuple(view.box(mesh.vertices[figure.head_vertices])))
            box += rng.normal(0, JITTER, 4) * twice(extent(box))
            yield (
                head_patch(image.clip(0, 255).astype(np.uint8), box),
                *view.angles(centre, stance.rotations[HEAD][:, 2]),
            )


def photographed(data: Path) -> Iterator[tuple[np.ndarray, float, float]]:
    counts: Counter[str] = Counter()
    for seen in map(Seen.of, load_photos(data, ("voc2007",))[::2]):
        for head in (track.head for track, _ in seen.pairs()):
            if head.box is not None and head.height >= SMALLEST_HEAD and head.uncertainty < MOST_ERROR_DEG:
                counts[facing(head.yaw)] += 1
                if counts[facing(head.yaw)] <= MOST_REAL:
                    patch = head_patch(seen.image, head.box)
                    yield from ((patch, head.yaw, head.pitch), (patch[:, ::-1], -head.yaw, head.pitch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    heads = [*rendered(data / "avatars", np.arange(EACH) * 360 / EACH, one_room=False), *photographed(data)]
    MomentClassifier.trained(np.array([head[0] for head in heads]), np.array([head[1:] for head in heads])).save(
        SHIPPED
    )
    print(f"{len(heads)} examples")


if __name__ == "__main__":
    main()
