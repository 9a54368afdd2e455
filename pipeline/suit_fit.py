"""Learns a suit's colours from one picture of it and one of the empty room."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from ..config import EyelineError
from ..config.suit import FOREARMS, HEAD, LEGS, SEGMENTS, TORSO, UPPER_ARMS, Suit
from .cloud import inset
from .segments import Segment, label_body, measure
from .silhouette import silhouette
from .sizes import SHORTEST_SIDE, enlarged, resized, working_size
from .suit_colours import BARE, STRAY, Mixture, SuitColours, better_gain, tones
from .suit_naming import name_patches

MOST_PIXELS, LEAST_HEIGHT, SAMPLES, HAIR_SRGB = 500_000, 90, 6000, (50, 40, 35)
TYPICAL, PRIOR_ODDS = 3, (-1, 2)  # The density at which a colour is as likely cloth as not.
HEAD_SHARE, FOOT_SHARE = 0.2, 0.1  # Of the body's height.
HEAD_ROWS, HEAD_COLUMNS = np.array([-0.12, 0.15]), np.array([-0.06, 0.06])
SETTLING, LEAST_COLOURS, BARE_SHARE = (0, 2, 8), 4, 0.35


@dataclass(frozen=True, eq=False)
class SuitFit:
    """`labels` has each pixel's place in `SEGMENTS`, from 1. `body` is the mask that background subtraction gave."""

    colours: SuitColours
    labels: np.ndarray
    segments: tuple[Segment, ...]
    body: np.ndarray
    front: bool

    @property
    def barefoot(self) -> bool:
        return len(self.colours.mixtures) > len(SEGMENTS)


def fit_suit(image: np.ndarray, empty: np.ndarray, suit: Suit) -> SuitFit:
    """`image` shows the whole wearer, upright with the arms out. `empty` is the same view without them."""
    size = image.shape[1], image.shape[0]
    if empty.shape != image.shape:
        raise EyelineError(f"the picture is {size[0]}x{size[1]}, the background {empty.shape[1]}x{empty.shape[0]}")
    if min(size) < SHORTEST_SIDE:
        raise EyelineError(f"a picture of {size[0]}x{size[1]} is too small")
    working = size if size[0] * size[1] <= MOST_PIXELS else working_size(*size, MOST_PIXELS)
    small, room = resized(image, working), resized(empty, working)
    body = silhouette(small, room, _prior(small, silhouette(small, room), suit))
    left, top, width, height = cv2.boundingRect(body.view(np.uint8))
    part = np.s_[top : top + height, left : left + width]
    crop, mask = small[part], body[part]
    named, front = _name(crop, mask, suit, body)
    labels = np.zeros(body.shape, np.uint8)
    colours, labels[part] = _learn(crop, mask, named, suit)
    labels = enlarged(labels, size)
    return SuitFit(colours, labels, measure(labels), enlarged(body.view(np.uint8), size) > 0, front)


def _name(crop: np.ndarray, mask: np.ndarray, suit: Suit, body: np.ndarray) -> tuple[dict[int, np.ndarray], bool]:
    """EM may settle with two like colours in one layer, so it has several tries."""
    nominal, faults = tones(np.array([cloth.srgb[::-1] for cloth in suit.cloths])), []
    for settling in SETTLING:
        mixture, gain = _fit_layers(crop, mask, suit, settling)
        try:
            layers = _layers(crop, mask, mixture, gain)
            for edge, line in (("top", body[0]), ("bottom", body[-1]), ("left", body[:, 0]), ("right", body[:, -1])):
                if line.sum() > 0.02 * len(mask):
                    raise EyelineError(f"part of the wearer is hidden beyond the picture's {edge} edge: step back")
            if len(mask) < LEAST_HEIGHT:
                raise EyelineError("the wearer is too small in the picture to tell the limbs apart: come closer")
            return name_patches(layers, tones(crop * gain), nominal)
        except EyelineError as fault:
            faults.append(fault)
    raise faults[0]


def _prior(image: np.ndarray, rough: np.ndarray, suit: Suit) -> np.ndarray:
    """Log-odds that a change is the wearer and no shadow: it has a colour of the suit, or lies where the head is."""
    mixture, gain = _fit_layers(image, rough, suit)
    cloth = mixture.densities(tones(image * gain).reshape(-1, 3))[:, 1 : len(SEGMENTS)].sum(axis=1)
    prior = np.log(cloth.reshape(rough.shape) / TYPICAL + 1e-9).clip(*PRIOR_ODDS)
    rows, columns = np.nonzero(rough)
    height, middle = np.ptp(rows), np.median(columns)
    top, bottom = (rows[0] + height * HEAD_ROWS).clip(0).astype(int)
    left, right = (middle + height * HEAD_COLUMNS).clip(0).astype(int)
    prior[top:bottom, left:right] = max(PRIOR_ODDS)
    return prior


def _allowed(mask: np.ndarray, count: int) -> np.ndarray:
    """For each pixel of a mask, which layers it may be in. Skin and hair, first and last, may be like any cloth."""
    rows, allowed = np.nonzero(mask)[0], np.ones((mask.sum(), count), bool)
    allowed[:, [0, -1]] = (rows < rows[0] + HEAD_SHARE * (rows[-1] - rows[0]))[:, None]
    return allowed


def _fit_layers(image: np.ndarray, mask: np.ndarray, suit: Suit, settling: int = 0) -> tuple[Mixture, np.ndarray]:
    """The colours after EM from the nominal ones, and the BGR factors that undo the light's colour first."""
    mask = inset(mask) > min(inset(mask).max() / 2, 1.5)  # Colours blur at the outline.
    cloths, pixels = suit.cloths, image[mask]
    starts = [*(cloth.srgb for cloth in cloths), *(c.pattern_srgb for c in cloths if c.pattern_srgb), HAIR_SRGB]
    start = Mixture.around(tones(np.array(starts)[:, ::-1]))
    few, gain = pixels[:: len(pixels) // 1000 + 1], np.ones(3)

    def fit(factors: np.ndarray) -> float:
        return np.log(start.densities(tones(few * factors))[:, 1 : len(SEGMENTS)].sum(axis=1) + STRAY).sum()

    for step in np.repeat([0.16, 0.08, 0.03], 5):
        gain = better_gain(gain, step, fit)
    every = len(pixels) // SAMPLES + 1
    return start.fitted(tones(pixels[::every] * gain), _allowed(mask, len(starts))[::every], settling), gain


def _layers(crop: np.ndarray, mask: np.ndarray, mixture: Mixture, gain: np.ndarray) -> np.ndarray:
    """Each pixel's likeliest colour, from 1. Stray colours come last."""
    count = len(mixture.weights)
    densities = mixture.densities(tones(crop[mask] * gain)) * _allowed(mask, count)
    chosen = np.where(densities.max(axis=1) > STRAY / 10, densities.argmax(axis=1), count)
    if (np.bincount(chosen, minlength=count)[1 : len(SEGMENTS)] > 0.015 * len(chosen)).sum() < LEAST_COLOURS:
        raise EyelineError("there is no suit in the picture: what differs from the background lacks the suit's colours")
    layers = np.zeros(mask.shape, np.uint8)
    layers[mask] = chosen + 1
    return layers


def _mixture(pixels: np.ndarray, *, plain: bool = False) -> Mixture:
    """Components that start at the usual colour and at its shade, and unless the cloth is plain, at the oddest one."""
    points = tones(pixels[:: len(pixels) // 2000 + 1])
    usual = np.median(points, axis=0)
    oddness = -Mixture.around(usual[None]).densities(points)[:, 0]
    if plain:
        return Mixture.around(usual + [[0, 0, 0], [0, 0, -0.2]]).fitted(points[oddness <= np.quantile(oddness, 0.93)])
    groups = points[points[:, 2] <= np.quantile(points[:, 2], 0.2)], points[oddness >= np.quantile(oddness, 0.9)]
    return Mixture.around(np.array([usual, *(np.median(group, axis=0) for group in groups)])).fitted(points)


def _learn(
    crop: np.ndarray, mask: np.ndarray, named: dict[int, np.ndarray], suit: Suit
) -> tuple[SuitColours, np.ndarray]:
    """Each segment's colours from its patch, and then from all that those colours claim."""
    rows, columns = np.indices(mask.shape)
    torso_rows, torso_columns = np.nonzero(named[TORSO])
    neck, middle = np.quantile(torso_rows, 0.02), np.median(torso_columns)
    head = (rows < np.median(torso_rows)) & (abs(columns - middle) < 0.11 * len(mask))
    ground = np.quantile(rows[mask & (abs(columns - middle) < 0.2 * len(mask))], 0.998)
    feet = rows > ground - FOOT_SHARE * len(mask)
    own = [mask & head & (rows < neck)]
    if own[HEAD].sum() < 0.01 * mask.sum():
        raise EyelineError("the head is hidden, or the same colour as the room behind")
    closing = np.ones((2 * round(len(mask) / 50) + 1,) * 2)
    for index in range(1, len(SEGMENTS)):
        dotted = cv2.morphologyEx(named[index].view(np.uint8), cv2.MORPH_CLOSE, closing).view(bool) & mask
        own.append(dotted if suit.cloths[index].pattern_srgb else named[index])
    pure = cv2.erode(mask.view(np.uint8), np.ones((3, 3))).view(bool) & ~feet
    near = np.ones((mask.sum(), BARE + 1), np.float32)
    for index in (*UPPER_ARMS, *FOREARMS):
        near[:, index] = ndimage.distance_transform_edt(~named[index])[mask] < 0.06 * len(mask)
    plain = {index for index, cloth in enumerate(suit.cloths) if index != HEAD and not cloth.pattern_srgb}
    numbers = tuple(cloth.label for cloth in suit.cloths)
    for _ in range(2):
        samples = (crop[pixels & pure if (pixels & pure).sum() > 20 else pixels] for pixels in own)
        mixtures = [_mixture(pixels, plain=index in plain) for index, pixels in enumerate(samples)]
        if (bare := _bare_feet(crop, mask & feet, own, mixtures)).any():
            mixtures.append(_mixture(crop[bare]))
        colours = SuitColours(numbers, tuple(mixtures))
        labels = label_body(colours.densities(crop[mask], np.ones(3)) * near, mask, head, feet)
        own = [labels == index + 1 if (labels == index + 1).any() else pixels for index, pixels in enumerate(own)]
    return colours, labels


def _bare_feet(crop: np.ndarray, feet: np.ndarray, own: list[np.ndarray], mixtures: list[Mixture]) -> np.ndarray:
    """The pixels of the feet that are unlike the leg above them, if a good part of either foot is."""
    top = int(feet.any(axis=1).argmax())
    shins = [np.median(np.nonzero(own[leg][:top])[1][-top:]) if own[leg][:top].any() else np.inf for leg in LEGS]
    away = abs(np.arange(feet.shape[1]) - np.array(shins)[:, None])
    solid = cv2.erode(feet.view(np.uint8), np.ones((3, 3))).view(bool)
    bare, shares = np.zeros(feet.shape, bool), []
    for side, leg in enumerate(LEGS):
        foot = solid & (away.argmin(axis=0) == side) & (away[side] < 0.05 * len(feet))
        bare[foot] = mixtures[leg].densities(tones(crop[foot])).sum(axis=1) < 20 * STRAY
        shares.append(bare[foot].sum() / max(foot.sum(), 1))
    return bare & (max(shares) > BARE_SHARE)
