"""Head directions from a few examples: Park and Aggarwal's moments on a 3x4 grid, and their 7 nearest neighbours."""

import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..config import EyelineError
from .boxes import window
from .orientation import FACINGS, Reading, facing, wrapped

ROWS, COLUMNS, SIDE, NEIGHBOURS = 4, 3, 8, 7  # A cell is resampled to `SIDE` pixels each way.
OUTLIERS, LEAST_ERROR_DEG = 0.005, 12.0  # The share of the examples' pixels that count as glints.
SHIPPED = Path(__file__).parent / "weights" / "moments.npz"
_OVAL = np.hypot(*np.meshgrid(*(np.linspace(-1, 1, n * SIDE) for n in (COLUMNS, ROWS)))) <= 1


def head_patch(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The grey levels in a box of a BGR image, at one size and in standard deviations from their mean."""
    pixels = image[window(box, image.shape)]
    if not pixels.size:
        return np.zeros(_OVAL.shape)
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), _OVAL.shape[::-1], interpolation=cv2.INTER_AREA)
    return (grey - grey[_OVAL].mean()) / (grey[_OVAL].std() + 1e-3)


def moments(patches: np.ndarray, brightest: float) -> np.ndarray:
    """For each patch, the standardised mean of each cell. Only pixels in the head's ellipse count, and no glints."""
    used = _OVAL & (patches <= brightest)
    counts = used.sum(axis=(1, 2), keepdims=True).clip(min=1)
    centred = (patches - (patches * used).sum(axis=(1, 2), keepdims=True) / counts) * used
    centred /= np.sqrt((centred**2).sum(axis=(1, 2), keepdims=True) / counts) + 1e-6
    sums, sizes = (each.reshape(-1, ROWS, SIDE, COLUMNS, SIDE).sum(axis=(2, 4)) for each in (centred, used))
    return (sums / sizes.clip(min=1)).reshape(-1, ROWS * COLUMNS)


@dataclass(frozen=True, eq=False)
class MomentClassifier:
    """`features` and `angles` (yaw and pitch) have a row for each example."""

    features: np.ndarray
    angles: np.ndarray
    brightest: float

    @classmethod
    def trained(cls, patches: np.ndarray, angles: np.ndarray) -> MomentClassifier:
        brightest = float(np.quantile(patches[:, _OVAL], 1 - OUTLIERS))
        return cls(moments(patches, brightest), angles, brightest)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> MomentClassifier:
        """Without a path, the shipped examples."""
        try:
            with Path(path or SHIPPED).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                features, angles = (arrays[name].astype(float) for name in ("features", "angles"))
                model = cls(features, angles, float(arrays["brightest"]))
            count = len(features)
            shaped = (features.shape, angles.shape) == ((count, ROWS * COLUMNS), (count, 2))
            if shaped and count >= NEIGHBOURS and np.isfinite(features.sum() + angles.sum() + model.brightest):
                return model
        except OSError as error:
            raise EyelineError(f"cannot read the head model {path}: {error.strerror}") from None
        except zipfile.BadZipFile, KeyError, TypeError, ValueError:
            pass
        raise EyelineError(f"{path} is no head model: make one with `eyeline heads train`")

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(
                file, features=self.features.astype("f2"), angles=self.angles.astype("f4"), brightest=self.brightest
            )

    def directions(self, patches: np.ndarray, *, leave_out: bool = False, plain: bool = False) -> np.ndarray:
        """Yaw, pitch and expected error for each patch. With `leave_out`, they are the examples, and skip themselves.

        Neighbours vote for their class by their inverse squared distance, since with four examples of each class, those
        of the right one are easily outnumbered. `plain` votes are the paper's. The angles are the mean of the winners'.
        """
        result = np.zeros((len(patches), 3))
        for index, feature in enumerate(moments(patches, self.brightest)):
            distances = ((self.features - feature) ** 2).sum(axis=1)
            if leave_out:
                distances[index] = np.inf
            nearest = np.argsort(distances, kind="stable")[:NEIGHBOURS]
            near, votes = self.angles[nearest], 1 / (distances[nearest] + 1e-6)
            classes = classes_of(near[:, 0].tolist())
            voters = near[classes == np.bincount(classes, 1 + votes / votes.sum() if plain else votes).argmax()]
            yaw = np.angle(np.exp(1j * np.radians(voters[:, 0])).sum(), deg=True)
            spread = np.average([abs(wrapped(other - yaw)) for other in near[:, 0]], weights=votes)
            result[index] = wrapped(yaw), voters[:, 1].mean(), max(spread, LEAST_ERROR_DEG)
        return result

    def read(self, image: np.ndarray, boxes: np.ndarray) -> list[Reading]:
        found = self.directions(np.array([head_patch(image, box) for box in boxes])).tolist()
        return [Reading(yaw, pitch, error, box, 1.0) for (yaw, pitch, error), box in zip(found, boxes, strict=True)]


def classes_of(yaws: Sequence[float] | np.ndarray) -> np.ndarray:
    """Indices into `FACINGS`."""
    return np.array([FACINGS.index(facing(yaw)) for yaw in yaws], int)
