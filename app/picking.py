"""Masks that are being clicked together in depth, and are not accepted yet."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from .. import pipeline
from ..capture.reader import Picture
from ..config import EyelineError
from ..session import Moment
from ..session.format import packed, unpacked

TINT, ADDS, REMOVES = (71, 224, 253), (128, 222, 74), (94, 63, 244)


@dataclass
class _Draft:
    """The masks are packed. `start` is what the clicks correct."""

    moment: Moment
    start: bytes | None
    mask: bytes
    clicks: list[tuple[float, float, bool]] = field(default_factory=list)

    def unpacked(self, runs: bytes) -> np.ndarray:
        return unpacked(runs, self.moment.camera.width, self.moment.camera.height) > 0


class Picker:
    """`click` and `follow` return the number of frames that have a draft."""

    def __init__(self) -> None:
        self._drafts: dict[int, _Draft] = {}

    def click(
        self, moment: Moment, picture: Picture, accepted: np.ndarray | None, click: tuple[float, float, bool] | None
    ) -> int:
        """A click is at shares of the picture's sides. None takes the last one back."""
        if picture.depth is None:
            raise EyelineError("this frame has no depth")
        draft, camera = self._drafts.get(moment.number), moment.camera
        draft = draft or _Draft(moment, None if accepted is None else packed(accepted), b"")
        clicks = (
            [*draft.clicks, (click[0] * camera.width, click[1] * camera.height, click[2])]
            if click
            else draft.clicks[:-1]
        )
        draft.mask = packed(
            pipeline.depth_mask(picture.depth, camera, clicks, draft.unpacked(draft.start) if draft.start else None)
        )
        draft.clicks, self._drafts[moment.number] = clicks, draft
        if not clicks and not draft.start:
            del self._drafts[moment.number]
        return len(self._drafts)

    def follow(
        self, moment: Moment, before: Picture, accepted: np.ndarray | None, later: Moment, picture: Picture
    ) -> int:
        draft = self._drafts.get(moment.number)
        mask = draft.unpacked(draft.mask) if draft else accepted
        if mask is None or before.depth is None or picture.depth is None:
            raise EyelineError("click on the person in this frame first")
        if (
            later.camera != moment.camera
            or not (mask := pipeline.follow_mask(mask, before.depth, picture.depth, later.camera)).any()
        ):
            raise EyelineError("the person is lost in the next frame; click on them there")
        if not (later.number in self._drafts and self._drafts[later.number].clicks):
            self._drafts[later.number] = _Draft(later, runs := packed(mask), runs)
        return len(self._drafts)

    def has(self, moment: Moment) -> bool:
        return moment.number in self._drafts

    def masks(self) -> Iterator[tuple[Moment, np.ndarray]]:
        return ((draft.moment, draft.unpacked(draft.mask)) for draft in self._drafts.values())

    def drawn(self, moment: Moment, image: np.ndarray) -> np.ndarray:
        """The image, which may be of another size, with this moment's draft on it."""
        if not (draft := self._drafts.get(moment.number)):
            return image
        mask = cv2.resize(draft.unpacked(draft.mask).view(np.uint8), image.shape[1::-1])
        image[mask > 0] = image[mask > 0] * 0.55 + np.multiply(TINT, 0.45)
        cv2.drawContours(image, cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, TINT, 1)
        zoom = image.shape[1] / moment.camera.width
        for x, y, adds in draft.clicks:
            for radius, colour in ((7, (255, 255, 255)), (5, ADDS if adds else REMOVES)):
                cv2.circle(image, (round(x * zoom), round(y * zoom)), radius, colour, cv2.FILLED, cv2.LINE_AA)
        return image
