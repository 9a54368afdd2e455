"""Render the demo clip and its truth: three people talk, and a fourth walks in behind them and joins."""

import argparse
import csv
import math
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from scipy.spatial.transform import Rotation, Slerp
from tqdm import trange

from .figure import HEAD, Mesh, Motion, Stance, aimed, head_centre, load_motions, pose
from .gl import Light, Renderer, View
from .rooms import mottled, shell, table
from .shapes import block, dome, flat_colour
from .valid import load_valid

ROOT = Path(__file__).parents[2]
SIZE, FOV_DEG, FPS, SECONDS, TURN_S = (960, 540), 62.0, 20, 12, 0.35
EYE = np.array([0, 1.65, 4.2])
WALK_M_S, ARRIVAL_S, SETTLING_S = 1.0, 6.0, 0.7


@dataclass(frozen=True)
class Role:
    """`looks` maps the time of each turn to a person's number, the camera, or a point in the room."""

    avatar: str
    motion: str
    place: tuple[float, float]
    heading: float
    looks: dict[float, int | str | tuple[float, float, float]]
    walks_in: bool = False


ROLES = (
    Role("Black_F_3_Casual", "stand_talking_loop", (-1.35, 0.75), 75, {0: 3, 2.6: 2, 5.2: "camera", 7.2: 3, 9.6: 2}),
    Role("Asian_M_1_Busi", "stand_loop", (-0.55, -0.75), 15, {0: 1, 5.0: 4, 9.3: 1}),
    Role("AIAN_F_2_Casual", "stand_talking_loop", (1.3, 1.0), -105, {0: 1, 2.9: (-0.6, 0, 3), 4.6: 4, 7: 1, 9.4: 4}),
    Role("Black_M_2_Casual", "stand_loop", (0.9, -1.0), -35, {0: (-3, 0, -2.6), 5.2: 2, 8.6: 3}, walks_in=True),
)


def furniture(rng: np.random.Generator) -> list[Mesh]:
    wood, cloth = mottled(rng, (165, 120, 80), 0.07, (48, 3)), mottled(rng, (70, 105, 120), 0.04)
    meshes = shell(7, 6, 3.2, mottled(rng, (222, 216, 205), 0.01), mottled(rng, (176, 150, 120), 0.05, (40, 3)))
    meshes += [block([-7, 0, -2.9], [7, 3.2, -2.8], mottled(rng, (214, 212, 204), 0.01), 2.5)]
    meshes += [block([-7, 0, -2.8], [7, 0.1, -2.78], flat_colour((240, 238, 232)))]
    meshes += [block([-1.9, 0, -0.5], [1.9, 0.01, 1.9], mottled(rng, (118, 128, 136), 0.05, (64, 64)), 1)]
    for x in (-3.3, -2.3):
        meshes += [
            block([x, 0.15, -2.7], [x + 0.97, 0.45, -1.95], cloth),
            block([x, 0.45, -2.75], [x + 0.97, 0.9, -2.5], cloth),
        ]
    for x, colour in ((-3.0, (210, 130, 90)), (-2.1, (110, 150, 140)), (1.9, (120, 140, 180))):
        meshes += [block([x, 1.35, -2.8], [x + 0.7, 2.25, -2.77], flat_colour((50, 45, 42)))]
        meshes += [block([x + 0.04, 1.39, -2.8], [x + 0.66, 2.21, -2.76], mottled(rng, colour, 0.2, (3, 3)))]
    meshes += table(2.9, -2.4, (0.7, 0.3), 0.74, wood) + [
        block([3.0, 0.74, -2.5], [3.2, 0.95, -2.3], flat_colour((235, 230, 220)))
    ]
    leaves = mottled(rng, (70, 125, 65), 0.25)
    return meshes + [dome(rng.normal([3.1, 1.15, -2.4], 0.09), [0.11, 0.1, 0.11], leaves) for _ in range(9)]


def eased(share: float) -> float:
    return (1 - math.cos(math.pi * min(max(share, 0), 1))) / 2


def body(role: Role, time: float, motions: dict[str, Motion]) -> Stance:
    place = np.array([role.place[0], 0, role.place[1]])
    standing = motions[role.motion].stance(time + role.place[0] % 1 * 3, role.heading, place)
    settled = eased((time - ARRIVAL_S) / SETTLING_S + 0.5) if role.walks_in else 1
    if settled == 1:
        return standing
    place = place + [WALK_M_S * 0.15 * np.logaddexp(0, (ARRIVAL_S - time) / 0.15) * (1 - settled**4), 0, 0]
    walking = motions["stroll_loop"].stance(time, -90, place)
    before, after = Rotation.from_matrix(walking.rotations), Rotation.from_matrix(standing.rotations)
    rotations = (before * Rotation.from_rotvec((before.inv() * after).as_rotvec() * settled)).as_matrix()
    return Stance(rotations, walking.hips_offset + settled * (standing.hips_offset - walking.hips_offset), place)


def gaze(role: Role, time: float, own: np.ndarray, heads: list[np.ndarray]) -> tuple[Rotation, int | str]:
    """The head's rotation, and its target as the truth names it."""
    starts = [start for start in role.looks if start <= time]
    aims = []
    for target in (role.looks[starts[max(len(starts) - 2, 0)]], role.looks[starts[-1]]):
        x, y, z = (
            heads[target - 1] if isinstance(target, int) else EYE if target == "camera" else np.array(target)
        ) - own
        wobble = 2 * math.sin(1.7 * time + 5 * role.place[0])
        aims.append(aimed(math.degrees(math.atan2(x, z)) + wobble, math.degrees(math.atan2(y, math.hypot(x, z)))))
    turned = eased((time - starts[-1]) / TURN_S) if len(starts) > 1 else 1
    name = "turning" if turned < 1 else "elsewhere" if isinstance(target, tuple) else target
    return Slerp([0, 1], Rotation.concatenate(aims))(turned), name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    avatars = parser.parse_args().data / "avatars"
    figures, motions = [load_valid(avatars, role.avatar) for role in ROLES], load_motions(avatars)
    room, renderer = [(0, mesh) for mesh in furniture(np.random.default_rng(1))], Renderer()
    room[0] = (-1, room[0][1])  # The walls and ceiling cast no shadow.
    view = View.looking(EYE, [0, 0.9, 0], SIZE[0] / 2 / math.tan(math.radians(FOV_DEG / 2)), SIZE)
    sun = np.array([-0.35, 0.8, 0.6])
    light = Light(
        sun / np.linalg.norm(sun), np.array([0.55, 0.52, 0.47]), np.full(3, 0.68), np.full(3, 0.45), 0.03, np.zeros(3)
    )
    with av.open(ROOT / "app/demo.mp4", "w") as video, (ROOT / "tests/demo-truth.csv").open("w", newline="") as file:
        stream = video.add_stream("libx264", FPS, {"crf": "19", "preset": "slow"}, width=SIZE[0], height=SIZE[1])
        truth = csv.writer(file, lineterminator="\n")
        truth.writerow(
            ["frame", "person", "x", "y", "z", "yaw", "pitch", "head_x", "head_y", "head_w", "head_h", "target"]
        )
        for index in trange(FPS * SECONDS):
            stances = [body(role, index / FPS, motions) for role in ROLES]
            heads, meshes = [head_centre(*pair) for pair in zip(figures, stances, strict=True)], []
            for number, (role, figure, stance) in enumerate(zip(ROLES, figures, stances, strict=True), 1):
                rotation, target = gaze(role, index / FPS, heads[number - 1], heads)
                stance = stance.with_head(rotation)
                meshes.append((number, pose(figure, stance)))
                centre, box = head_centre(figure, stance), view.box(meshes[-1][1].vertices[figure.head_vertices])
                if box[0] + box[2] < SIZE[0]:
                    seen = np.round([*view.angles(centre, stance.rotations[HEAD][:, 2]), *box]).astype(int)
                    truth.writerow([index + 1, number, *view.to_camera(centre).round(2), *seen, target])
            renderer.load(room + meshes)
            image = np.ascontiguousarray(renderer.picture(view, light)[..., :3])
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        video.mux(stream.encode())


if __name__ == "__main__":
    main()
