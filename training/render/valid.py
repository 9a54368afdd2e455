"""The VALID avatars (Do, Zelenty, Gonzalez-Franco and McMahan, arXiv:2309.10902; MIT licence)."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import sparse

from .figure import Figure, Mesh, Part

KINDS = ("body", "other", "other", "hair")


@cache
def read_texture(path: Path) -> np.ndarray:
    image = Image.open(path).convert("RGBA")
    image.thumbnail((512, 512))
    return np.array(image)


def valid_names(avatars: Path) -> list[str]:
    return sorted(path.stem for path in (avatars / "people").glob("*.npz"))


def load_valid(avatars: Path, name: str) -> Figure:
    data = np.load(avatars / "people" / f"{name}.npz")
    count = len(data["vertices"])
    parts = []
    for index in np.unique(data["triangle_part"]):
        texture = str(data["hair_texture"]) if KINDS[index] == "hair" else f"people/{name}.jpg"
        triangles = data["triangles"][data["triangle_part"] == index].astype(np.int32)
        parts.append(Part(triangles, read_texture(avatars / texture), KINDS[index]))
    mesh = Mesh(
        data["vertices"] / np.float32(1e4),
        data["normals"] / np.float32(127),
        data["uv"] / np.float32(65535),
        np.zeros((count, 4), np.float32),
        tuple(parts),
    )
    shares = data["skin_weights"].astype(np.float32)
    shares /= shares.sum(axis=1, keepdims=True)
    cells = (np.repeat(np.arange(count), 4), data["skin_bones"].ravel())
    weights = sparse.csr_array((shares.ravel(), cells), shape=(count, len(data["bone_names"])))
    return Figure(mesh, weights, data["bone_positions"], data["bone_parents"], data["expressions"] / np.float32(1e4))
