"""Rendered clips to time the pipeline on. Each is made once, and kept in the folder for temporary files."""

import math
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from eyeline.session.video import VideoWriter

HOME = Path(tempfile.gettempdir()) / "eyeline-clips"
NOISE, WALK_M_S, REACH_M = 1.5, 1.0, 1.8


def clip(data: Path, people: int, size: tuple[int, int] = (640, 480), fps: int = 15, seconds: float = 8) -> Path:
    """The demo's room, in which every second person walks to and fro and the others stand and talk."""
    if (path := HOME / f"{people}-{size[0]}x{size[1]}-{fps}-{seconds}.mp4").exists():
        return path
    from training.render import demo
    from training.render.figure import load_motions, pose
    from training.render.gl import Light, Renderer, View
    from training.render.valid import load_valid

    generator, motions = np.random.default_rng(0), load_motions(data / "avatars")
    figures = [load_valid(data / "avatars", role.avatar) for role in demo.ROLES]
    room, renderer = [(-1, mesh) for mesh in demo.furniture(generator)], Renderer()
    eye = demo.EYE if people <= 4 else np.array([0, 3.0, 5.8])
    view = View.looking(eye, [0, 0.9, 0], size[0] / 2 / math.tan(math.radians(demo.FOV_DEG / 2)), size)
    light = Light(np.array([0, 0.8, 0.6]), np.full(3, 0.5), np.full(3, 0.68), np.full(3, 0.45), 0.03, np.zeros(3))
    places = [(-1.4, 0.8), (0, -0.6), (1.3, 1.0), (0.9, -1.5)]
    if people > 4:
        places = [(1.1 * (index % 5) - 2.2, 1.1 * (index // 5) - 1.6) for index in range(people)]
    HOME.mkdir(exist_ok=True)
    with closing(VideoWriter(path.with_suffix(".part"), size, fps, final=True)) as video:
        for time in np.arange(0, seconds, 1 / fps):
            meshes = []
            for index, (x, z) in enumerate(places[:people]):
                phase, reach = time * WALK_M_S / REACH_M + 2 * index, REACH_M * (index % 2) * min(4 / people, 1)
                heading = 90 * math.tanh(5 * math.cos(phase)) if index % 2 else -50 * x
                motion = motions["stroll_loop" if index % 2 else "stand_talking_loop"]
                stance = motion.stance(time + index, heading, np.array([x + reach * math.sin(phase), 0, z]))
                meshes.append((index + 1, pose(figures[index % len(figures)], stance)))
            if meshes or not time:
                renderer.load(room + meshes)
                picture = renderer.picture(view, light)[..., :3]
            noise = NOISE * generator.standard_normal((*picture.shape[:2], 1), np.float32)
            video.add((picture + noise).clip(0, 255).astype(np.uint8), time)
    return path.with_suffix(".part").rename(path)
