"""Render the training sets: heads and cut-out people on transparent ground, and whole rooms.

Each set is written in numbered shards, and finished shards are kept, so a run can be resumed or extended.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from ..photos import EMPTY, Photo, load_photos
from .cast import Cast, cloth_colour
from .figure import HEAD, Figure, Mesh, Part, head_centre, pose, posed_joints
from .gl import Light, Renderer, View
from .rooms import mottled, shell, table
from .shapes import block, dome

type Sample = dict[str, np.ndarray]
HEAD_SIDE, SPRITE_SIZE, ROOM_SIZE, MOST_PEOPLE = 112, (176, 240), (416, 320), 6


def orbit(rng: np.random.Generator, centre: np.ndarray, distance: float, elevation_deg: float) -> np.ndarray:
    around, up = rng.uniform(0, 2 * np.pi), np.radians(elevation_deg)
    return np.asarray(
        centre + distance * np.array([np.cos(up) * np.sin(around), np.sin(up), np.cos(up) * np.cos(around)])
    )


def elevation(rng: np.random.Generator, steepest: float) -> float:
    return float(rng.normal(3, 9) if rng.random() < 0.65 else rng.uniform(10, steepest))


def bust(figure: Figure) -> Figure:
    """The figure without what lies below the chest, which no head crop shows."""
    high = figure.mesh.vertices[:, 1] > figure.eyes[1] - 0.55
    parts = tuple(Part(p.triangles[high[p.triangles].any(axis=1)], p.texture, p.kind) for p in figure.mesh.parts)
    return replace(figure, mesh=replace(figure.mesh, parts=parts))


class Studio:
    def __init__(self, cast: Cast, photos: list[Photo], *, held_out: bool) -> None:
        self._cast, self._photos, self._held_out, self._renderer = cast, photos, held_out, Renderer()

    def heads(self, rng: np.random.Generator) -> Iterator[Sample]:
        """1,000 heads. Each pose is seen from four sides, since posing costs as much as drawing."""
        for _ in range(50):
            figure = bust(self._cast.person(rng, held_out=self._held_out))
            for _ in range(5):
                stance = self._cast.stance(rng, np.zeros(3))
                mesh = pose(figure, stance, (rng.random(4) * (rng.random(4) < [0.3, 0.5, 0.15, 0.2])).astype("f4"))
                centre, head = head_centre(figure, stance), mesh.vertices[figure.head_vertices]
                self._renderer.load([(1, mesh)])
                for _ in range(4):
                    distance, tilt = rng.uniform(0.6, 4), elevation(rng, 65)
                    eye = orbit(rng, centre, distance, tilt)
                    view = View.looking(eye, centre, distance * HEAD_SIDE / 0.56, (HEAD_SIDE, HEAD_SIDE))
                    image = self._renderer.picture(view, Light.random(rng))
                    angles = view.angles(centre, stance.rotations[HEAD][:, 2])
                    yield {"image": image, "head": view.box(head), "angles": np.array(angles), "tilt": np.array(tilt)}

    def sprites(self, rng: np.random.Generator) -> Iterator[Sample]:
        """250 whole people."""
        for _ in range(50):
            figure = self._cast.person(rng, held_out=self._held_out)
            for _ in range(5):
                mesh = pose(figure, self._cast.stance(rng, np.zeros(3)))
                centre = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
                view = View.looking(
                    orbit(rng, centre, rng.uniform(2, 7), elevation(rng, 85)), centre, 1000, SPRITE_SIZE
                )
                box = view.box(mesh.vertices) - [*np.divide(SPRITE_SIZE, 2), 0, 0]
                reach = np.maximum(-box[:2], box[:2] + box[2:])
                view = replace(view, focal=490 * float((SPRITE_SIZE / reach).min()))
                self._renderer.load([(1, mesh)])
                image = self._renderer.picture(view, Light.random(rng))
                yield {"image": image, "head": view.box(mesh.vertices[figure.head_vertices])}

    def rooms(self, rng: np.random.Generator) -> Iterator[Sample]:
        """100 views of groups among furniture."""
        figures = [self._cast.person(rng, held_out=self._held_out) for _ in range(20)]
        for _ in range(50):
            meshes = [(-1, mesh) for mesh in shell(6, 6, 4.5, self._texture(rng), self._texture(rng))]
            meshes += [(0, mesh) for mesh in self._furniture(rng)]
            spots = (rng.permutation(np.mgrid[-2:3, -2:3].reshape(2, -1).T) + rng.uniform(-0.2, 0.2, (25, 2))) * 0.8
            outlines = []
            for number, (x, z) in enumerate(spots[: rng.integers(1, MOST_PEOPLE + 1)], 1):
                figure, seated = figures[rng.integers(len(figures))], rng.random() < 0.3
                stance = self._cast.stance(rng, np.array([x, 0, z]), "sitting_talking_loop" if seated else None)
                mesh = pose(figure, stance)
                meshes.append((number, mesh))
                outlines.append((mesh.vertices, mesh.vertices[figure.head_vertices]))
                if seated:
                    hips = posed_joints(figure, stance)[0]
                    meshes += [(0, m) for m in table(hips[0], hips[2], (0.23, 0.23), hips[1] - 0.1, self._texture(rng))]
            self._renderer.load(meshes)
            for _ in range(2):
                eye = orbit(rng, np.array([0, rng.uniform(1, 3.4), 0]), rng.uniform(3, 5.5), 0)
                if rng.random() < 0.25:  # From the ceiling.
                    eye = orbit(rng, np.array([0, rng.uniform(3.2, 4.4), 0]), rng.uniform(0.5, 3), 0)
                middle = np.mean([body.mean(axis=0) for body, _ in outlines], axis=0)
                view = View.looking(eye, rng.normal(middle, 0.3), rng.uniform(220, 520), ROOM_SIZE)
                boxes = np.zeros((MOST_PEOPLE, 2, 4))
                boxes[: len(outlines)] = [[view.box(points) for points in outline] for outline in outlines]
                image = self._renderer.picture(view, Light.random(rng, np.zeros(3)))[..., :3]
                yield {"image": image, "owners": self._renderer.numbers(view), "body": boxes[:, 0], "head": boxes[:, 1]}

    def _texture(self, rng: np.random.Generator) -> np.ndarray:
        if rng.random() < 0.25:
            return cv2.cvtColor(self._photos[rng.integers(len(self._photos))].read(), cv2.COLOR_BGR2RGBA)
        cells = (int(rng.integers(2, 64)), int(rng.integers(2, 64)))
        return mottled(rng, 40 + cloth_colour(rng) * 215, rng.uniform(0.01, 0.2), cells)

    def _furniture(self, rng: np.random.Generator) -> list[Mesh]:
        x, z = rng.uniform(-2, 2, 2)
        meshes = table(x, z, (rng.uniform(0.3, 0.9), rng.uniform(0.3, 0.6)), 0.74, self._texture(rng))
        for _ in range(12):
            low = orbit(rng, np.array([0, rng.choice([0, 0, 1.2]), 0]), rng.uniform(3, 7), 0)
            size, texture = rng.uniform([0.1, 0.3, 0.1], [1.2, 1.9, 1.2]), self._texture(rng)
            meshes.append(block(low, low + size, texture) if rng.random() < 0.7 else dome(low, size / 3, texture))
        return meshes


def load_shards(folder: Path) -> Sample:
    shards = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
    return {name: np.concatenate([shard.pop(name) for shard in shards]) for name in list(shards[0])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="holds the unpacked MakeHuman packages in makehuman/")
    parser.add_argument("kind", choices=["heads", "sprites", "rooms"])
    parser.add_argument("shards", type=int)
    parser.add_argument("--held-out", action="store_true", help="render the people who are kept out of training")
    args = parser.parse_args()
    photos = [photo for photo in load_photos(args.data, EMPTY) if not photo.held_out]
    studio = Studio(Cast(args.data / "avatars", args.work / "makehuman"), photos, held_out=args.held_out)
    make: Callable[[np.random.Generator], Iterator[Sample]] = getattr(studio, args.kind)
    folder = args.work / (args.kind + "-held-out" * args.held_out)
    folder.mkdir(parents=True, exist_ok=True)
    for shard in trange(args.shards):
        path = folder / f"{shard:04}.npz"
        if not path.exists():
            samples = list(make(np.random.default_rng([shard, *folder.name.encode()])))
            with path.with_suffix(".part").open("wb") as file:
                np.savez(
                    file, allow_pickle=False, **{name: np.array([s[name] for s in samples]) for name in samples[0]}
                )
            path.with_suffix(".part").rename(path)


if __name__ == "__main__":
    main()
