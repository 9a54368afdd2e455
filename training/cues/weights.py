"""Fit the cues' weights, with the network and without it, for the best IoU of each person's mask.

One weight is searched at a time, through the real cut. The network is too sure of photographs that it was trained on,
so all that were kept from it are used, and count as much as the others together.
"""

import argparse
from pathlib import Path

import numpy as np

from eyeline.config.settings import Cue, CutSettings
from eyeline.pipeline.cues.bodies import BodyCues, Weights
from eyeline.pipeline.cues.learned import FOLDER
from eyeline.pipeline.cut import BodyCut, planes_of

from ..photos import load_photos
from .people import Seen, masked

CHOICES = {
    "colour": (0, 0.25, 0.4, 0.6, 0.8, 1.1, 1.5),
    "pose": (0, 0.1, 0.2, 0.3, 0.45, 0.65),
    "parting": (0.15, 0.3, 0.6, 1.2),
    "outline": (0, 0.1, 0.2, 0.35, 0.5, 0.8),
    "segments": (0, 0.1, 0.2, 0.35, 0.6),
}
# Each step adds a cue, and searches these weights with the earlier ones fixed.
STEPS: dict[str, list[tuple[tuple[Cue, ...], tuple[str, ...]]]] = {
    "detected": [
        (("network", "colour"), ("colour",)),
        (("network", "colour", "pose"), ("pose", "parting")),
        (("network", "colour", "pose", "contour"), ("segments", "outline")),
    ],
    "alone": [
        (("pose", "colour"), ("pose", "colour", "pose")),
        (("pose", "colour", "contour"), ("outline", "segments")),
    ],
}
FIRST = {"detected": Weights(0, 0, 0, 0, 0), "alone": Weights(0.5, 0.2, 0, 0, 0)}


class Trial:
    """One photograph, studied once and cut with any weights."""

    def __init__(self, seen: Seen, cues: tuple[Cue, ...]) -> None:
        self._seen, self._settings, self._planes = seen, CutSettings(cues=cues), planes_of(seen.image)
        self._masks = {track.key: seen.mask(person) for track, person in seen.pairs()}
        self._nothing = np.zeros(seen.image.shape[:2], np.int8)
        self._bodies = bodies = BodyCues(self._settings, detected="network" in cues)
        bodies.study(seen.image, 0, bodies.due(seen.stages.tracker.tracks, 0, 0), seen.stages.belief, self._nothing, 0)

    def score(self, weights: Weights) -> float:
        self._bodies.weights = weights
        prior = self._bodies.prior(self._planes, self._seen.stages.belief)
        cut = BodyCut(self._seen.image.shape[1::-1], self._settings)
        owners = cut(self._planes, *prior, self._nothing, 0.0, [self._bodies])
        return float(np.mean([(m & (owners == k)).sum() / (m | (owners == k)).sum() for k, m in self._masks.items()]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    photos = [photo for photo in load_photos(parser.parse_args().data, ("coco", "ccp")) if masked(photo)]
    chosen = [p for i, p in enumerate(photos) if p.held_out or i % (2 if len(p.people) > 1 else 30) == 0]
    seen = [each for each in map(Seen.of, chosen) if any(each.pairs())]
    held_out = np.array([each.photo.held_out for each in seen])
    shares = np.where(held_out, 1 / held_out.sum(), 1 / (~held_out).sum())
    print(f"{len(seen)} photographs, {held_out.sum()} of them kept from the network")
    fitted = dict(FIRST)
    for regime, steps in STEPS.items():
        for cues, names in steps:
            trials = [Trial(each, cues) for each in seen]
            for name in names:
                options = [fitted[regime]._replace(**{name: value}) for value in CHOICES[name]]
                scores = [np.average([trial.score(option) for trial in trials], weights=shares) for option in options]
                fitted[regime] = options[int(np.argmax(scores))]
                print(
                    ",".join(cues),
                    name,
                    *(f"{v}: {s:.4f}" for v, s in zip(CHOICES[name], scores, strict=True)),
                    sep="  ",
                    flush=True,
                )
    print(fitted)
    np.savez(FOLDER / "cues.npz", allow_pickle=False, **fitted)


if __name__ == "__main__":
    main()
