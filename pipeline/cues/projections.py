"""Li, Lu and Shao's two projections of colour, each of which makes one part of a body stand out (their section V)."""

import numpy as np

ROUNDS, STEPS, LEVELS = 8, 6, 24
GAUSSIAN_CONTRAST = 2**-0.5  # The mean of exp(-z² / 2) for a standard normal z.
CLOSENESS = 0.97  # The share of the best possible correlation with the reference that ICA-R must keep.


def boosted(colours: np.ndarray, part: np.ndarray) -> np.ndarray:
    """AdaBoost's direction for (3, N) colours, of which those of the part are true.

    Each weak learner thresholds one channel where the weighted Gaussians of the two classes meet.
    """
    classes = np.array([part, ~part])
    weights = (classes / (2 * classes.sum(axis=1, keepdims=True) + 1e-9)).sum(axis=0)
    direction, powers = np.zeros(3), np.vstack([np.ones(len(part)), colours, colours**2])
    for _ in range(ROUNDS):
        sums = (classes * weights) @ powers.T
        means = sums[:, 1:4] / (sums[:, :1] + 1e-12)
        spreads = np.sqrt(np.maximum(sums[:, 4:] / (sums[:, :1] + 1e-12) - means**2, 1))
        polarity, middle = np.sign(means[0] - means[1]), (means * spreads[::-1]).sum(axis=0) / spreads.sum(axis=0)
        wrong = ((colours - middle[:, None]) * polarity[:, None] > 0) != part
        errors = wrong @ weights
        best = errors.argmin()
        say = 0.5 * np.log((1 - errors[best] + 1e-3) / (errors[best] + 1e-3))
        direction[best] += say * polarity[best]
        weights = weights * np.where(wrong[best], np.exp(say), np.exp(-say))
        weights /= weights.sum()
    return direction


def ica_r(colours: np.ndarray, part: np.ndarray) -> np.ndarray:
    """The least Gaussian direction among those whose projection stays close to the part's mask (Lu and Rajapakse)."""
    centred = colours - colours.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(centred @ centred.T / len(part) + np.eye(3))
    whitening = axes.T / np.sqrt(variances)[:, None]
    white = whitening @ centred
    closest = white @ part
    unit = closest = closest / (np.linalg.norm(closest) + 1e-9)
    pull = 0.0  # The constraint's Lagrange multiplier.
    for _ in range(STEPS):
        projected = unit @ white
        bell = np.exp(-0.5 * projected**2)
        ascent = np.sign(GAUSSIAN_CONTRAST - bell.mean()) * (white @ (projected * bell)) / len(part)
        ascent -= (ascent @ unit) * unit
        pull = max(pull + 20 * (CLOSENESS - unit @ closest), 0)
        unit = unit + (ascent + pull * closest) / (1 + pull)
        unit /= np.linalg.norm(unit) + 1e-9
    return unit @ whitening


def responses(image: np.ndarray, parts: np.ndarray, background: np.ndarray) -> np.ndarray:
    """(2, H, W) log-odds of the body, from each projection. `parts` has masks of the face, the torso and the hips.

    A projection becomes log-odds by its histograms on the part and on the background, so that a part of middling
    colour stands out too. Each pixel takes the part that suits it best.
    """
    colours, behind = image.reshape(-1, 3).T.astype(float), _some(background, 700)
    result = np.full((2, background.size), -3.0, np.float32)
    for mask in parts:
        if len(own := _some(mask, 300)) < 4 or not len(behind):
            continue
        chosen = np.concatenate([own, behind])
        samples, part = colours[:, chosen], np.arange(len(chosen)) < len(own)
        for odds, method in zip(result, (boosted, ica_r), strict=True):
            projected = np.einsum("c,cn", method(samples, part), colours)
            low, high = projected[chosen].min(), projected[chosen].max()
            levels = ((projected - low) * (LEVELS / (high - low + 1e-9))).clip(0, LEVELS - 1).astype(int)
            shares = [np.bincount(levels[each], minlength=LEVELS) / len(each) for each in (own, behind)]
            person, other = (np.convolve(each, (0.25, 0.5, 0.25), "same") + 0.004 for each in shares)
            np.maximum(odds, np.log(person / other).take(levels), out=odds)
    return result.reshape(2, *background.shape)


def _some(mask: np.ndarray, most: int) -> np.ndarray:
    indices = np.flatnonzero(mask)
    return indices[:: len(indices) // most + 1]
