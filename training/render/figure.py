"""A rigged person, the motions that move one, and posing. Metres, +Y up, facing +Z in the T-pose."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

HIPS, CHEST, NECK, HEAD, LEFT_EYE, RIGHT_EYE = 0, 3, 4, 5, 6, 7
LEFT_ARM, RIGHT_ARM = 9, 32
HEAD_CENTRE_BEHIND_EYES_M = 0.07


@dataclass(frozen=True)
class Part:
    """Triangles that share a texture: RGBA, top row first. `kind` is body, clothes, hair or other."""

    triangles: np.ndarray
    texture: np.ndarray
    kind: str


@dataclass(frozen=True)
class Mesh:
    """What the renderer draws. `paint` is an sRGB colour and its opacity over the texture, for each vertex."""

    vertices: np.ndarray
    normals: np.ndarray
    uv: np.ndarray
    paint: np.ndarray
    parts: tuple[Part, ...]

    def vertices_of(self, *kinds: str) -> np.ndarray:
        used = np.zeros(len(self.vertices), bool)
        for part in self.parts:
            used[part.triangles] |= part.kind in kinds
        return used


@dataclass(frozen=True)
class Figure:
    """A mesh at rest with its skeleton. `weights` has a row per vertex and a column per bone."""

    mesh: Mesh
    weights: sparse.csr_array
    joints: np.ndarray
    parents: np.ndarray
    expressions: np.ndarray = field(default_factory=lambda: np.zeros((0, 1, 3), np.float32))

    @property
    def eyes(self) -> np.ndarray:
        return np.asarray(self.joints[[LEFT_EYE, RIGHT_EYE]].mean(axis=0))

    def share(self, *bones: int) -> np.ndarray:
        """How much of each vertex the bones move."""
        return np.asarray(self.weights[:, list(bones)].sum(axis=1))

    @cached_property
    def head_vertices(self) -> np.ndarray:
        """Indices of the head and hair, down to the chin."""
        x, y, z = (self.mesh.vertices - self.eyes).T
        hair = self.mesh.vertices_of("hair")
        chin = y[(self.share(HEAD) > 0.5) & ~hair & (abs(x) < 0.02) & (z > -0.02)].min()
        return np.flatnonzero((y >= chin) & (hair | (self.share(HEAD, LEFT_EYE, RIGHT_EYE) > 0.5)))


@dataclass(frozen=True)
class Stance:
    """Every bone's total rotation from the T-pose in world axes, and where the hips are shifted to."""

    rotations: np.ndarray
    hips_offset: np.ndarray
    place: np.ndarray

    def with_head(self, head: Rotation, eyes: Rotation | None = None) -> Stance:
        """Point the head along `head`'s +Z, with the neck taking half of the turn."""
        rotations = self.rotations.copy()
        chest = Rotation.from_matrix(rotations[CHEST])
        rotations[NECK] = (chest * (chest.inv() * head) ** 0.5).as_matrix()
        rotations[HEAD] = head.as_matrix()
        rotations[[LEFT_EYE, RIGHT_EYE]] = (head if eyes is None else head * eyes).as_matrix()
        return Stance(rotations, self.hips_offset, self.place)


@dataclass(frozen=True)
class Motion:
    """A looping clip at 30 frames a second. `speed` is in hip heights per second."""

    quaternions: np.ndarray
    hips_offset: np.ndarray
    speed: float

    def stance(self, time: float, heading_deg: float, place: np.ndarray) -> Stance:
        index = int(time * 30) % len(self.quaternions)
        heading = Rotation.from_euler("y", heading_deg, degrees=True)
        rotations = (heading * Rotation.from_quat(self.quaternions[index])).as_matrix()
        return Stance(rotations, heading.as_matrix() @ self.hips_offset[index], place)


def load_motions(avatars: Path) -> dict[str, Motion]:
    files = {path.stem: np.load(path) for path in sorted((avatars / "motions").glob("*.npz"))}
    return {name: Motion(f["rotations"], f["hips_offset"], float(f["speed"])) for name, f in files.items()}


def aimed(yaw_deg: float, pitch_deg: float, roll_deg: float = 0) -> Rotation:
    """A head's rotation in world axes; pitch is positive up."""
    return Rotation.from_euler("YXZ", [yaw_deg, -pitch_deg, roll_deg], degrees=True)


def posed_joints(figure: Figure, stance: Stance) -> np.ndarray:
    joints = np.empty_like(figure.joints)
    hip_height = figure.joints[HIPS, 1]
    joints[HIPS] = stance.place + (stance.hips_offset + [0, 1, 0]) * hip_height
    offsets = np.einsum("bij,bj->bi", stance.rotations[figure.parents], figure.joints - figure.joints[figure.parents])
    for bone in range(1, len(joints)):
        joints[bone] = joints[figure.parents[bone]] + offsets[bone]
    return joints


def head_centre(figure: Figure, stance: Stance) -> np.ndarray:
    eyes = posed_joints(figure, stance)[[LEFT_EYE, RIGHT_EYE]].mean(axis=0)
    return np.asarray(eyes - HEAD_CENTRE_BEHIND_EYES_M * stance.rotations[HEAD][:, 2])


def pose(figure: Figure, stance: Stance, expression: np.ndarray | None = None) -> Mesh:
    """Linear-blend skinning of the figure into the stance."""
    rest = figure.mesh
    shifts = posed_joints(figure, stance) - np.einsum("bij,bj->bi", stance.rotations, figure.joints)
    per_bone = np.concatenate([stance.rotations, shifts[:, :, None]], axis=2).astype(np.float32)
    blend = (figure.weights @ per_bone.reshape(-1, 12)).reshape(-1, 3, 4)
    shape = rest.vertices if expression is None else rest.vertices + np.tensordot(expression, figure.expressions, 1)
    vertices = np.einsum("vij,vj->vi", blend[:, :, :3], shape) + blend[:, :, 3]
    return Mesh(vertices, np.einsum("vij,vj->vi", blend[:, :, :3], rest.normals), rest.uv, rest.paint, rest.parts)


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = vertices[triangles.T]
    faces = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    normals = np.stack([np.bincount(triangles.ravel(), axis, len(vertices)) for axis in faces.T], axis=1)
    return np.asarray(normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12), np.float32)


def joined(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    parts = [
        Part(part.triangles + start, part.texture, part.kind)
        for mesh, start in zip(meshes, starts, strict=False)
        for part in mesh.parts
    ]
    arrays = [np.vstack([getattr(mesh, name) for mesh in meshes]) for name in ("vertices", "normals", "uv", "paint")]
    vertices, normals, uv, paint = (array.astype(np.float32) for array in arrays)
    return Mesh(vertices, normals, uv, paint, tuple(parts))
