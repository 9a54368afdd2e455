"""Training photographs as the pipeline sees them, with each track's published labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from eyeline.capture import Frame
from eyeline.config import Settings
from eyeline.pipeline.boxes import overlaps, twice
from eyeline.pipeline.cues.parts import corners_of
from eyeline.pipeline.sizes import resized
from eyeline.pipeline.stages import Stages
from eyeline.pipeline.track import Track

from ..photos import Photo

LEAST_OVERLAP = 0.6


@dataclass(frozen=True, eq=False)
class Seen:
    """`image` is the working picture, and `scale` takes the photograph to it."""

    photo: Photo
    image: np.ndarray
    scale: np.ndarray
    stages: Stages

    @classmethod
    def of(cls, photo: Photo) -> Seen:
        image = photo.read()
        stages = Stages(image.shape[1::-1], Settings(cut={"cues": ["network"]}), None, 1)  # type: ignore[arg-type]
        size = stages.step(Frame.from_image(image), np.inf)[1].shape[::-1]
        return cls(photo, resized(image, (size[0], size[1])), np.divide(size, image.shape[1::-1]), stages)

    def pairs(self) -> Iterator[tuple[Track, dict[str, Any]]]:
        """Each track that has a head and matches a labelled person."""
        boxes = np.array([corners_of(person["bbox"]) for person in self.photo.people]) * twice(self.scale)
        for track in self.stages.tracker.tracks:
            if track.head.found and (shared := overlaps(track.box[None], boxes)[0]).max() > LEAST_OVERLAP:
                yield track, self.photo.people[shared.argmax()]

    def mask(self, person: dict[str, Any]) -> np.ndarray:
        mask = self.photo.mask(person)
        assert mask is not None
        return cv2.resize(mask.view(np.uint8), self.image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0


def masked(photo: Photo) -> bool:
    return all(person.get("segmentation") and not person.get("iscrowd") for person in photo.people)
