"""Right targets in simulated meetings whose heads make all of each turn, or only a part. No picture is involved."""

from pathlib import Path

import numpy as np

from eyeline.calibration import Camera
from eyeline.config import Settings
from eyeline.pipeline.attention import Chooser
from eyeline.pipeline.orientation import wrapped
from eyeline.pipeline.rest import Rest

MEETINGS, LOOKS, LOOK_S, READINGS, NOISE_DEG, AWAY_SHARE = 40, 30, 2.0, 2, 7.0, 0.2


def meeting(generator: np.random.Generator, share: float, choose: Chooser) -> list[bool]:
    """Three to six sit around a table, at the camera's height, and face its middle when at rest."""
    count = int(generator.integers(3, 7))
    around = (np.arange(count) + generator.uniform(-0.2, 0.2, count) + generator.random()) / count
    seats = 3.5 + generator.uniform(0.8, 1.3) * np.exp(2j * np.pi * around)  # The real part is z, and the other x.

    def yaws(points: np.ndarray | float) -> np.ndarray:
        return -np.degrees(np.angle((points - seats) / -seats))

    rests, results, resting = [Rest() for _ in seats], [], yaws(3.5)
    for _ in range(LOOKS):
        whom, away = (
            (np.arange(count) + generator.integers(1, count, count)) % count,
            generator.random(count) < AWAY_SHARE,
        )
        turns = np.array([wrapped(turn) for turn in yaws(seats[whom]) - resting])
        for _ in range(READINGS):
            yaw = resting + share * turns + generator.normal(0, NOISE_DEG, count)
            pitch = generator.normal(0, NOISE_DEG, count) - 50 * share * away  # Who looks away looks at the table.
            heads = [
                (seat.imag, 0, seat.real, 0.05, *angles, NOISE_DEG, 40, *rest.update(*angles, LOOK_S / READINGS))
                for seat, rest, angles in zip(seats, rests, zip(yaw, pitch, strict=True), strict=True)
            ]
            found = choose(range(1, count + 1), np.array(heads))
            results += [t == ("elsewhere" if a else w + 1) for (t, _), w, a in zip(found, whom, away, strict=True)]
    return results


def report(_: Path | None = None) -> None:
    choose = Chooser(Settings(attention={"camera": False}), Camera.from_fov(640, 480))  # type: ignore[arg-type]
    for share in (1.0, 0.7):
        generator = np.random.default_rng(0)
        right = [result for _ in range(MEETINGS) for result in meeting(generator, share, choose)]
        print(f"simulated meetings, heads make {share:.0%} of a turn: right target {np.mean(right):.1%}")
