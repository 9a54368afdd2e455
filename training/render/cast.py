"""Random people: a VALID or MakeHuman figure with varied hair, clothes, beard, glasses, hat and face mask."""

import colorsys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from .figure import HEAD, LEFT_ARM, NECK, RIGHT_ARM, Figure, Mesh, Stance, aimed, joined, load_motions
from .makehuman import MakeHuman
from .shapes import dome, flat_colour, wire
from .valid import load_valid, valid_names

HAIR_COLOURS = np.array(
    [[20, 18, 18], [35, 27, 22], [70, 48, 32], [110, 78, 50], [190, 160, 110], [140, 70, 35], [175, 172, 168]]
)
HELD_OUT = ("Asian_F_1", "Black_M_2", "White_M_1", "MENA_F_2")


def cloth_colour(rng: np.random.Generator) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(rng.random(), 0.9 * rng.random() ** 2, rng.uniform(0.06, 0.95)))


def repainted(figure: Figure, rng: np.random.Generator) -> Figure:
    mesh = figure.mesh
    paint = mesh.paint.copy()
    x, y, z = (mesh.vertices - figure.eyes).T
    body = next(part for part in mesh.parts if part.kind == "body")
    texel = (mesh.uv.clip(0, 1) * (np.array(body.texture.shape[1::-1]) - 1)).astype(int)
    brightness = body.texture[texel[:, 1], texel[:, 0], :3].mean(axis=1)
    is_body = mesh.vertices_of("body")
    head = is_body & (figure.share(HEAD) > 0.3)
    skin = np.median(brightness[head & (z > 0) & (y < 0)])
    hair = HAIR_COLOURS[rng.integers(len(HAIR_COLOURS))] / 255 * rng.uniform(0.8, 1.2)
    if rng.random() < 0.6:
        scalp = head & (brightness < 0.55 * skin) & ((y > 0.04) | (z < -0.04))
        paint[mesh.vertices_of("hair") | scalp] = [*hair, rng.uniform(0.6, 1)]
    jaw = head & (y < -0.05 + 0.5 * np.maximum(abs(x) - 0.035, 0)) & (z > -0.07)
    chance = rng.random()
    if chance < 0.15:
        paint[jaw & ~((abs(x) < 0.026) & (abs(y + 0.072) < 0.009))] = [*hair, rng.uniform(0.4, 1)]
    elif chance < 0.2:
        paint[head & (y < -0.02) & (z > -0.05)] = [*np.maximum(cloth_colour(rng), rng.choice([0, 0.7])), 1]
    below_neck = (figure.share(HEAD, NECK) < 0.1) & (abs(x) < 0.6)
    clothes = mesh.vertices_of("clothes") if mesh.vertices_of("clothes").any() else is_body & below_neck
    waist = mesh.vertices[:, 1] > rng.uniform(0.75, 1.0)
    for garment in (clothes & waist, clothes & ~waist):
        if rng.random() < 0.6:
            paint[garment] = [*cloth_colour(rng), rng.uniform(0.6, 1)]
    return replace(figure, mesh=replace(mesh, paint=paint))


def glasses(figure: Figure, rng: np.random.Generator) -> list[Mesh]:
    colour, thickness = flat_colour(cloth_colour(rng) * 110), rng.uniform(0.001, 0.0035)
    angles, height, dark = np.linspace(0, 2 * np.pi, 13), rng.uniform(0.013, 0.021), rng.random() < 0.35
    ring = np.stack([0.026 * np.cos(angles), height * np.sin(angles), 0 * angles], axis=1)
    meshes = []
    for side in (-1, 1):
        centre = figure.eyes + [side * 0.033, 0, 0.032]
        arm = figure.eyes + np.array([[0.059, 0.006, 0.032], [0.076, 0.006, 0.01], [0.083, 0, -0.08]]) * [side, 1, 1]
        meshes += [wire(centre + ring, thickness, colour), wire(arm, thickness, colour)]
        if dark:
            meshes.append(dome(centre, [0.027, height, 0.003], flat_colour([20, 18, 20])))
    return meshes


def hat(figure: Figure, rng: np.random.Generator) -> list[Mesh]:
    skull = figure.mesh.vertices[figure.head_vertices]
    skull = skull[skull[:, 1] > figure.eyes[1] + rng.uniform(0.025, 0.05)]
    low, high = skull.min(axis=0), skull.max(axis=0)
    centre = np.array([0, low[1], (low[2] + high[2]) / 2])
    colour = flat_colour(cloth_colour(rng) * 255)
    meshes = [dome(centre, (high - centre) * 1.07, colour, 92)]
    if rng.random() < 0.6:
        meshes.append(dome([0, low[1], high[2] - 0.02], [0.075, 0.015, 0.075], colour, 90))
    return meshes


def accessorised(figure: Figure, rng: np.random.Generator) -> Figure:
    extras = (glasses(figure, rng) if rng.random() < 0.25 else []) + (hat(figure, rng) if rng.random() < 0.12 else [])
    if not extras:
        return figure
    mesh = joined([figure.mesh, *extras])
    added = len(mesh.vertices) - len(figure.mesh.vertices)
    on_head = np.zeros((added, len(figure.joints)), np.float32)
    on_head[:, HEAD] = 1
    weights = sparse.vstack([figure.weights, sparse.csr_array(on_head)], format="csr")
    expressions = np.pad(figure.expressions, ((0, 0), (0, added), (0, 0)))
    return Figure(mesh, weights, figure.joints, figure.parents, expressions)


class Cast:
    """A source of random people and stances. The people of `HELD_OUT` appear only when asked for."""

    def __init__(self, avatars: Path, makehuman: Path) -> None:
        self._avatars, self._names = avatars, valid_names(avatars)
        bones = np.load(avatars / "people" / f"{self._names[0]}.npz")["bone_names"].tolist()
        self._makehuman = MakeHuman(makehuman, load_valid(avatars, self._names[0]), bones)
        self.motions = load_motions(avatars)

    def person(self, rng: np.random.Generator, *, held_out: bool = False) -> Figure:
        if not held_out and rng.random() < 0.45:
            figure = self._makehuman.person(rng)
        else:
            names = [name for name in self._names if name.startswith(HELD_OUT) == held_out]
            figure = load_valid(self._avatars, str(rng.choice(names)))
        return accessorised(repainted(figure, rng), rng)

    def stance(self, rng: np.random.Generator, place: np.ndarray, motion: str | None = None) -> Stance:
        """Any moment of a motion, facing any way, with the head and sometimes the arms moved."""
        common = ["stand_loop", "stand_talking_loop", "stroll_loop", "walk_loop", "sitting_talking_loop"]
        heading = rng.uniform(-180, 180)
        name = motion or str(rng.choice(common * 3 + list(self.motions)))
        stance = self.motions[name].stance(rng.uniform(0, 10), heading, place)
        for arm in (LEFT_ARM, RIGHT_ARM):
            for first in (arm, arm + 1):
                if rng.random() < 0.2:
                    bones = [*range(first, arm + 3), *range(arm + 7, arm + 22)]  # the arm below a joint, and fingers
                    swing = Rotation.from_rotvec(rng.normal(0, 0.8, 3)).as_matrix()
                    stance.rotations[bones] = swing @ stance.rotations[bones]
        head = aimed(heading + rng.triangular(-85, 0, 85), rng.normal(-4, 15), rng.normal(0, 7))
        return stance.with_head(head, aimed(rng.normal(0, 10), rng.normal(0, 5)))
