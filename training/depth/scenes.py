"""Rendered depth of people who touch floors, walls and furniture, with the true mask of one of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eyeline.calibration import Camera
from eyeline.pipeline.cloud import inset

from ..render.cast import HELD_OUT, Cast, accessorised
from ..render.figure import Figure, Mesh, Stance, aimed, joined, load_motions, pose, posed_joints
from ..render.gl import Renderer, View
from ..render.rooms import table
from ..render.shapes import block, dome, flat_colour
from ..render.valid import load_valid, valid_names
from .sensor import KINDS, sensed

SIZE, GREY, LEAST_PIXELS = (640, 480), flat_colour([150, 150, 150]), 3000


@dataclass(frozen=True)
class Shot:
    depth: np.ndarray
    camera: Camera
    truth: np.ndarray

    @property
    def shows_enough(self) -> bool:
        return bool((self.truth & (self.depth > 0)).sum() > LEAST_PIXELS)

    def click(self, rng: np.random.Generator, share: float = 0.5) -> tuple[float, float, bool]:
        """A point on the person, at least `share` times as far from the outline as the innermost one."""
        inside = inset(self.truth) * (self.depth > 0)
        y, x = divmod(int(rng.choice(np.flatnonzero(inside > share * inside.max()))), self.camera.width)
        return x + 0.5, y + 0.5, True


class DepthRenderer(Renderer):
    def depth_and_numbers(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        numbers = self.numbers(view)
        buffer = np.frombuffer(self._targets[view.size].read(components=1, attachment=-1, dtype="f4"), np.float32)
        near, far = (view.matrix() @ [*(view.eye + metres * view.axes[2]), 1] for metres in (0, 1))
        return (near[2] / (2 * buffer - 1 - far[2] + near[2])).astype(np.float32).reshape(numbers.shape), numbers


class Avatars(Cast):
    """The VALID people alone, stretched to other heights and builds."""

    def __init__(self, avatars: Path) -> None:
        self._avatars, self._names, self.motions = avatars, valid_names(avatars), load_motions(avatars)

    def person(self, rng: np.random.Generator, *, held_out: bool = False) -> Figure:
        names = [name for name in self._names if name.startswith(HELD_OUT) == held_out]
        figure = accessorised(load_valid(self._avatars, str(rng.choice(names))), rng)
        girth = rng.uniform(0.95, 1.3)
        scale = (rng.uniform(0.85, 1.08) * np.array([girth**0.5, 1, girth])).astype(np.float32)
        mesh = replace(figure.mesh, vertices=figure.mesh.vertices * scale)
        return Figure(mesh, figure.weights, figure.joints * scale, figure.parents)


def placed(meshes: list[Mesh], heading_deg: float, place: np.ndarray) -> Mesh:
    mesh, turn = joined(meshes), aimed(heading_deg, 0).as_matrix()
    return replace(mesh, vertices=mesh.vertices @ turn.T + place, normals=mesh.normals @ turn.T)


def seat(rng: np.random.Generator, height: float) -> list[Mesh]:
    """A stool, a chair or a sofa, for hips above the origin that face +Z."""
    kind, back = rng.random(), rng.uniform(0.8, 1.1)
    if kind < 0.6:
        rest = [block([-0.22, height + rng.uniform(0, 0.2), -0.24], [0.22, back, -0.19], GREY)] * (kind > 0.12)
        return table(0, 0.03, (0.23, 0.24), height, GREY) + rest
    left, right = -rng.uniform(0.3, 1.2), rng.uniform(0.3, 1.2)
    meshes = [block([left, 0.05, -0.4], [right, height, 0.3], GREY), block([left, 0, -0.45], [right, back, -0.2], GREY)]
    meshes += [block([x - 0.09, 0, -0.4], [x + 0.09, height + 0.2, 0.3], GREY) for x in (left, right)]
    for x in np.arange(left + 0.3, right - 0.2, 0.55) if kind > 0.75 else ():
        meshes.append(dome([x, height + 0.25, -0.22], [0.33, 0.3, rng.uniform(0.08, 0.14)], GREY))
        meshes.append(dome([x, height - 0.03, 0.05], [0.35, 0.08, 0.33], GREY))
    return meshes


def furnishing(rng: np.random.Generator) -> list[Mesh]:
    """A table with things on it, a cupboard, shelves, a seat, a plant or a heap, around the origin."""
    kind, (x, z) = rng.integers(6), rng.uniform([0.2, 0.15], [0.8, 0.45])
    if kind == 0:
        height = rng.uniform(0.45, 0.95)
        spots = rng.uniform([-x, height, -z], [x, height, z], (rng.integers(4), 3))
        return table(0, 0, (x, z), height, GREY) + [block(p, p + rng.uniform(0.04, 0.3, 3), GREY) for p in spots]
    if kind == 1:
        return [block([-x, 0, -z], [x, rng.uniform(0.3, 2), z], GREY)]
    if kind == 2:
        levels = np.arange(0.1, rng.uniform(0.9, 2), 0.38)
        spots = np.array([[rng.uniform(-x, x - 0.2), y, -0.15] for y in np.repeat(levels[:-1], 3)])
        things = [block(p, p + rng.uniform(0.08, 0.3, 3), GREY) for p in spots]
        return things + [mesh for y in levels for mesh in table(0, 0, (x, 0.18), y, GREY)]
    if kind == 3:
        return seat(rng, 0.45)
    if kind == 4:
        leaves = rng.normal([0, rng.uniform(0.6, 1.3), 0], [0.13, 0.22, 0.13], (20, 3))
        return [block([-0.1, 0, -0.1], [0.1, 0.4, 0.1], GREY)] + [
            dome(p, rng.uniform(0.02, 0.13, 3), GREY) for p in leaves
        ]
    return [dome(rng.uniform([-0.2, 0, -0.2], 0.3), rng.uniform(0.12, 0.4, 3), GREY) for _ in range(3)]


def against(mesh: Mesh, body: Mesh, rng: np.random.Generator, gap: float) -> Mesh:
    """The mesh, moved out from the origin until `gap` metres part it from the body."""
    way = aimed(rng.uniform(0, 360), 0).apply([0, 0, 1])
    level = body.vertices[body.vertices[:, 1] < mesh.vertices[:, 1].max() + 0.05]
    reach = np.quantile(level @ way, 0.97) if len(level) else 0
    return replace(mesh, vertices=mesh.vertices + way * (reach - (mesh.vertices @ way).min() + gap))


class Stage:
    """In a simple scene, one person stands on the floor of a bare room. In a cluttered one they sit, lean on a wall or
    touch furniture, often next to others. People of `HELD_OUT` appear only with `held_out`, and then alone."""

    def __init__(self, avatars: Path, *, held_out: bool) -> None:
        self._cast, self._held_out, self._renderer = Avatars(avatars), held_out, DepthRenderer()

    def shots(self, rng: np.random.Generator, *, cluttered: bool, views: int = 1) -> Iterator[Shot]:
        """Without end, with up to `views` of each scene."""
        while True:
            figure, seated = self._cast.person(rng, held_out=self._held_out), cluttered and rng.random() < 0.35
            upright = [name for name in self._cast.motions if not name.startswith("sitting")]
            motion = rng.choice(["sitting_idle_loop", "sitting_talking_loop"] if seated else upright)
            stance = self._cast.stance(rng, np.zeros(3), str(motion))
            stance = replace(stance, place=-posed_joints(figure, stance)[0] * [1, 0, 1])
            body = pose(figure, stance)
            room, wall_z = self._room(rng, body, cluttered=cluttered)
            if seated:
                room += self._seating(rng, figure, stance)
            self._renderer.load([(1, body), *((0, mesh) for mesh in room)])
            for _ in range(views):
                shot = self._shot(self._view(rng, wall_z), str(rng.choice(KINDS)), rng)
                if shot.shows_enough:
                    yield shot

    def walk(self, rng: np.random.Generator, frames: int, rate: float = 15) -> list[Shot]:
        """Someone walks along a wall, past furniture and other people."""
        figure, motion = self._cast.person(rng, held_out=self._held_out), self._cast.motions["stroll_loop"]
        heading, kind = float(rng.choice([-90, 90])), str(rng.choice(KINDS))
        pace = aimed(heading, 0).apply([0, 0, motion.speed * figure.joints[0, 1]])
        times = (np.arange(frames) - frames / 2) / rate
        bodies = [pose(figure, motion.stance(float(time - times[0]), heading, pace * time)) for time in times]
        room, wall_z = self._room(rng, joined(bodies[::5]), cluttered=True)
        view, shots = self._view(rng, wall_z), []
        for body in bodies:
            self._renderer.load([(1, body), *((0, mesh) for mesh in room)])
            shots.append(self._shot(view, kind, rng))
        return shots if all(shot.shows_enough for shot in shots) else self.walk(rng, frames, rate)

    def _shot(self, view: View, kind: str, rng: np.random.Generator) -> Shot:
        depth, numbers = self._renderer.depth_and_numbers(view)
        camera = Camera(*SIZE, view.focal, view.focal, SIZE[0] / 2, SIZE[1] / 2)
        return Shot(sensed(depth, view.focal, kind, rng), camera, numbers == 1)

    def _room(self, rng: np.random.Generator, body: Mesh, *, cluttered: bool) -> tuple[list[Mesh], float]:
        """The meshes, and where the wall behind the person is."""
        leans = cluttered and rng.random() < 0.4
        wall_z = float(np.quantile(body.vertices[:, 2], 0.01)) - (0 if leans else rng.uniform(0.3, 3))
        meshes = [block([-rng.uniform(3.5, 6), 0, wall_z], [rng.uniform(3.5, 6), rng.uniform(2.8, 4), 7], GREY)]
        if cluttered:
            for gap in [*np.zeros(rng.integers(1, 3)), *rng.uniform(0.1, 2, rng.integers(2, 6))]:
                meshes.append(against(placed(furnishing(rng), rng.uniform(0, 360), np.zeros(3)), body, rng, gap))
            for _ in range(rng.choice([0, 0, 1, 2])):
                stance = self._cast.stance(rng, np.zeros(3), str(rng.choice(["stand_loop", "stand_talking_loop"])))
                other = pose(self._cast.person(rng, held_out=self._held_out), stance)
                meshes.append(against(other, body, rng, rng.uniform(-0.1, 0.5)))
        return meshes, wall_z

    def _seating(self, rng: np.random.Generator, figure: Figure, stance: Stance) -> list[Mesh]:
        meshes = seat(rng, posed_joints(figure, stance)[0, 1] - 0.1)
        if rng.random() < 0.35:
            meshes += table(0, rng.uniform(0.6, 0.75), (rng.uniform(0.4, 0.9), 0.38), 0.72, GREY)
        forward = stance.rotations[0][:, 2]
        return [placed(meshes, np.degrees(np.arctan2(forward[0], forward[2])), np.zeros(3))]

    def _view(self, rng: np.random.Generator, wall_z: float) -> View:
        around, distance = rng.uniform(-0.85, 0.85), rng.uniform(1.3, 4.5)
        eye = [distance * np.sin(around), rng.uniform(0.7, 2.5), max(distance * np.cos(around), wall_z + 0.5)]
        view = View.looking(eye, rng.normal([0, 1, 0], [0.2 * distance, 0.2, 0.2]), rng.uniform(380, 620), SIZE)
        return replace(view, axes=aimed(0, 0, rng.normal(0, 2)).as_matrix() @ view.axes)
