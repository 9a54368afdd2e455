"""Rendered people in a colour suit, with true labels: in coloured rooms, in any light, and sometimes barefoot.

As a program, it writes the pictures of tests/suits.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from eyeline.config.suit import SEGMENTS, Suit

from .render.cast import cloth_colour
from .render.figure import Figure, Mesh, Part, Stance, aimed, load_motions, pose
from .render.gl import Light, Renderer, View
from .render.rooms import mottled, shell
from .render.shapes import block, flat_colour
from .render.valid import load_valid, valid_names

ROOT = Path(__file__).parents[1]
SIZE, BARE = (640, 480), len(SEGMENTS)
SEGMENT_OF_BONE = {"Neck": "head", "Head": "head", "Eye": "head", "ForeArm": "forearm", "Hand": "forearm"} | {
    "Arm": "upper_arm", "Leg": "leg", "Foot": "leg", "Toe": "leg",
}  # fmt: skip


def segment_of(bone: str) -> int:
    name = next((segment for word, segment in SEGMENT_OF_BONE.items() if word in bone), "torso")
    return SEGMENTS.index(name if name in SEGMENTS else f"{'left' if bone.startswith('Left') else 'right'}_{name}")


def dressed(figure: Figure, bones: list[str], suit: Suit, rng: np.random.Generator, *, barefoot: bool) -> list[Figure]:
    """A figure for each segment, and one for bare feet. The dyes differ a little from the description."""
    mesh, (x, y, z) = figure.mesh, figure.mesh.vertices.T
    segments = (figure.weights @ np.eye(BARE)[[segment_of(bone) for bone in bones]]).argmax(axis=1)
    segments[mesh.vertices_of("hair")] = 0
    segments[(y < 0.11) & barefoot] = BARE
    body = next(part for part in mesh.parts if part.kind == "body")
    cheek = mesh.uv[np.linalg.norm(mesh.vertices - figure.eyes - [0.04, -0.04, 0.01], axis=1).argmin()]
    textures = []
    for cloth in suit.cloths[1:]:
        texture = np.tile(flat_colour(np.clip(rng.normal(cloth.srgb, 7), 0, 255)), (64, 64, 1))
        if cloth.pattern_srgb:
            cv2.circle(texture, (32, 32), 11, (*cloth.pattern_srgb, 255), cv2.FILLED)
        textures.append(texture)
    column, row = (cheek * body.texture.shape[1::-1]).astype(int)
    textures.append(flat_colour(body.texture[row, column, :3]))
    triangles, wrapped = np.vstack([part.triangles for part in mesh.parts]), np.column_stack([x + z, y]) / 0.11
    head = tuple(replace(part, triangles=part.triangles[segments[part.triangles[:, 0]] == 0]) for part in mesh.parts)
    meshes = [replace(mesh, parts=head)] + [
        replace(mesh, uv=wrapped, parts=(Part(triangles[segments[triangles[:, 0]] == index], texture, "other"),))
        for index, texture in enumerate(textures, 1)
    ]
    return [replace(figure, mesh=piece) for piece in meshes]


@dataclass(frozen=True)
class Fitting:
    """One wearer in one room. Labels count the segments from 1, and bare feet come after them."""

    renderer: Renderer
    pieces: list[Figure]
    room: list[tuple[int, Mesh]]
    view: View
    light: Light
    rng: np.random.Generator

    def shot(self, stance: Stance | None) -> tuple[np.ndarray, np.ndarray]:
        """A noisy, compressed picture and its labels. Without a stance, the room is empty."""
        worn = [(number, pose(piece, stance)) for number, piece in enumerate(self.pieces, 1)] if stance else []
        self.renderer.load(self.room + worn)
        image = self.renderer.picture(self.view, self.light)[..., :3]
        noisy = (image + self.rng.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)
        packed = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR)), self.renderer.numbers(self.view)


class Wardrobe:
    def __init__(self, avatars: Path, suit: Suit) -> None:
        self._avatars, self._suit, self._renderer, self.motions = avatars, suit, Renderer(), load_motions(avatars)
        self._bones = np.load(avatars / "people" / f"{valid_names(avatars)[0]}.npz")["bone_names"].tolist()

    def fitting(self, rng: np.random.Generator, *, barefoot: bool = False) -> Fitting:
        figure = load_valid(self._avatars, str(rng.choice(valid_names(self._avatars))))

        def paint() -> np.ndarray:
            return mottled(rng, 60 + 195 * cloth_colour(rng), rng.uniform(0.01, 0.1))

        room = [(-1, mesh) for mesh in shell(5, 5.5, 3.5, paint(), paint())]
        for low in rng.uniform([-3, 0, -4], [2, 0, -2], (5, 3)):
            room.append((0, block(low, low + rng.uniform(0.3, [1.3, 2, 0.8]), paint())))
        eye = rng.uniform([-0.7, 1, 3.2], [0.7, 2.2, 5])
        view = View.looking(eye, [0, 0.9, 0], rng.uniform(480, 600), SIZE)
        sun, tint = rng.normal([0, 1, 0.8], 0.4), np.exp(rng.normal(0, 0.18) * np.array([1, 0, -1]))
        level = rng.uniform(0.35, 1.1) * tint
        light = Light(
            sun / np.linalg.norm(sun), 0.6 * level, 0.6 * level[1] * tint**0.7, 0.35 * level, 0.03, np.zeros(3)
        )
        pieces = dressed(figure, self._bones, self._suit, rng, barefoot=barefoot)
        return Fitting(self._renderer, pieces, room, view, light, rng)

    def arms_out(self, heading_deg: float, droop_deg: float) -> Stance:
        rotations = np.tile(np.eye(3), (len(self._bones), 1, 1))
        for index, bone in enumerate(self._bones):
            limb = SEGMENTS[segment_of(bone)]
            roll = -droop_deg if "arm" in limb else 4 if "leg" in limb else 0
            rotations[index] = aimed(heading_deg, 0, roll if "left" in limb else -roll).as_matrix()
        return Stance(rotations, np.zeros(3), np.zeros(3))

    def walking(self, time: float, heading_deg: float) -> Stance:
        """At a metre a second, through the middle of the room at 1.5 s."""
        return self.motions["walk_loop"].stance(time, heading_deg, aimed(heading_deg, 0).apply([0, 0, time - 1.5]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds avatars/")
    wardrobe = Wardrobe(parser.parse_args().data / "avatars", Suit.load(ROOT / "docs/suit.toml"))
    for name, heading, seed in (("front", 0, 11), ("back", 180, 12)):
        fitting = wardrobe.fitting(np.random.default_rng(seed), barefoot=name == "front")
        stances = {"": wardrobe.arms_out(heading, 25), "-empty": None}
        if name == "back":
            stances["-walking"] = wardrobe.walking(1.7, 35)
        for suffix, stance in stances.items():
            image, labels = fitting.shot(stance)
            cv2.imwrite(ROOT / f"tests/suits/{name}{suffix}.jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 88])
            if stance:
                cv2.imwrite(ROOT / f"tests/suits/{name}{suffix}.png", labels)


if __name__ == "__main__":
    main()
