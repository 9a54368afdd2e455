"""Gives exact depth the faults of a sensor: structured light, active stereo or time of flight."""

import cv2
import numpy as np

from eyeline.capture.depth import in_metres

KINDS = ("structured light", "active stereo", "time of flight")


def sensed(depth: np.ndarray, focal: float, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Metres in steps of a millimetre, with NaN for no reading."""

    def noise(grain: float) -> np.ndarray:
        """Of unit spread, and smooth over `grain` pixels."""
        coarse = rng.standard_normal((int(depth.shape[0] / grain), int(depth.shape[1] / grain)), np.float32)
        return cv2.resize(coarse, depth.shape[::-1], interpolation=cv2.INTER_CUBIC)

    rows, columns = np.indices(depth.shape, np.float32)
    ragged = rng.uniform(0.3, 0.6 if kind == "time of flight" else 1.1)
    places = columns + ragged * noise(3), rows + ragged * noise(3)
    inverse = cv2.remap(1 / depth, *places, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    steepness = cv2.morphologyEx(inverse, cv2.MORPH_GRADIENT, np.ones((3, 3))) / inverse
    lost = (steepness > 0.04) & (noise(4) > rng.uniform(-0.5, 1.5))
    lost |= (noise(14) + noise(60) > rng.uniform(2.8, 4.5)) | (depth > rng.uniform(6, 10))
    if kind == "time of flight":
        inverse = np.where(noise(1) > 0.5, cv2.blur(inverse, (2, 2)), inverse)  # Pixels fly between surfaces.
        inverse = inverse * (1 + rng.uniform(0.001, 0.004) * noise(1))
    else:
        # What the projector or the second camera cannot see has no reading.
        seen_at = columns - focal * rng.uniform(0.025, 0.075) * inverse
        lost |= np.minimum.accumulate(seen_at[:, ::-1], axis=1)[:, ::-1] < seen_at - 1
        if kind == "structured light":
            step = rng.uniform(0.0015, 0.0032)
            inverse = np.round(inverse / step + 0.25 * noise(3) + rng.uniform(0.1, 0.6) * noise(70)) * step
        else:
            waves = rng.uniform(0.0004, 0.0015) * noise(8) + rng.uniform(0.0005, 0.004) * (noise(25) + noise(70))
            inverse = cv2.medianBlur(inverse, 5) + waves
            if rng.random() < 0.4:  # A driver's filters fill the holes and smear the edges.
                inverse, lost = cv2.GaussianBlur(inverse, (0, 0), rng.uniform(1, 4)), lost & (noise(40) > 1)
    return in_metres(np.where(lost, 0, np.round(1000 / np.maximum(inverse, 0.01))), 0.001)
