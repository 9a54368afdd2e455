"""What to expect of a body before its pixels are looked at: its build and likely angles, given its head and its box."""

import math
from dataclasses import dataclass

import numpy as np

from ..boxes import centre, extent
from .learned import learned
from .parts import heading, rows

ANGLES = 24
UPRIGHT, SPREAD, PARTIAL = FRAMINGS = range(3)
WHOLE_BODY_HEADS, SLIM = 4.6, 2.2
# Widths of the torso, and of the halves of an arm and of a leg, as shares of the torso's length.
TORSO_WIDTHS, LIMB_WIDTHS = (0.53, 0.6), ((0.26, 0.2), (0.38, 0.26))


def traits(box: np.ndarray, head: np.ndarray, yaw: float) -> tuple[int, np.ndarray]:
    """How the body is framed, and the numbers that its build is regressed on. Lengths are in heights of the head."""
    (width, height), turn = extent(box).clip(min=1) / extent(head)[1], math.radians(yaw)
    framing = PARTIAL if height < WHOLE_BODY_HEADS else UPRIGHT if height > SLIM * width else SPREAD
    lean = float(np.clip((centre(box) - centre(head))[0] / extent(head)[1], -2, 2))
    sizes = np.log([min(max(height, WHOLE_BODY_HEADS), 10), min(max(width, 1), 6)])
    return framing, np.array([1, *sizes, lean, math.sin(turn), math.cos(turn) ** 2])


@dataclass(frozen=True, eq=False)
class Build:
    """`neck` lies between the shoulders. `limbs` has the lengths of the two halves of an arm, then of a leg.

    `angles` has, for an arm and a leg, the log-probability of each pair of the halves' angles, counted outward.
    """

    framing: int
    neck: complex
    lean: float
    length: float
    width: float
    limbs: np.ndarray
    angles: np.ndarray

    @classmethod
    def expected(cls, box: np.ndarray, head: np.ndarray, yaw: float) -> Build:
        framing, known = traits(box, head, yaw)
        model, unit = learned("pose"), extent(head)[1]
        x, y, lean, *sizes = known @ model["build"][framing]
        length, shoulders, *limbs = np.exp(sizes) * unit
        width = TORSO_WIDTHS[0] * shoulders + TORSO_WIDTHS[1] * 0.6 * length
        neck = complex(*centre(head)) + complex(x, y) * unit
        return cls(framing, neck, lean, length, width, np.reshape(limbs, (2, 2)), model["angles"][framing])

    def torso(self, shift: np.ndarray, turn: np.ndarray, longer: np.ndarray, wider: np.ndarray) -> np.ndarray:
        """Torsos that differ from the expected one. Each reaches a little beyond the joints at its ends."""
        neck, step = self.neck + shift * self.width, heading(self.lean + turn) * self.length
        return rows(neck - 0.1 * step, neck + (longer + 0.1) * step, wider * self.width)
