"""Draws a scene over its picture, for the page and for files alike."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cache

import cv2
import noto_cjk_sans_otc
import numpy as np

from ..config.palette import PALETTE
from ..config.places import CAMERA
from .cues.drawing import PAINTERS
from .jit import kernel
from .pens import INK, SHIFT, WHITE, Colour, line_unit
from .places import centre_of, pixels_of
from .scene import Person, Scene
from .sizes import resized
from .suit_overlay import draw_segments

MUTUAL: Colour = (71, 224, 253)
THING: Colour = (225, 213, 203)
LAST_LATIN = "\u024f"
TINT = 0.26


def colour_of(person_id: int) -> Colour:
    red, green, blue = bytes.fromhex(PALETTE[(person_id - 1) % len(PALETTE)][1:])
    return blue, green, red


def draw(
    scene: Scene,
    layers: Collection[str] | None = None,
    size: tuple[int, int] | None = None,
    names: Mapping[int, str] | None = None,
) -> np.ndarray:
    """A new BGR image of the scene with these of `config.LAYERS`, at `size` (width, height) or at its own.

    People with `names` are called by those.
    """
    layers = scene.settings.overlay.layers if layers is None else layers
    canvas = _Canvas(scene, size or (scene.camera.width, scene.camera.height), names or {})
    if "targets" in layers:
        canvas.targets()
    if "masks" in layers:
        canvas.masks()
    for name in sorted(PAINTERS.keys() & layers):
        for person in scene.people:
            PAINTERS[name](canvas.image, scene, person, colour_of(person.id))
    if "suit" in layers:
        segments = (segment for person in scene.people for segment in person.segments)
        draw_segments(canvas.image, scene.suit_labels, segments, canvas.image.shape[1] / scene.camera.width)
    if "looks" in layers:
        canvas.looks()
    for person in sorted(scene.people, key=lambda person: person.box[1] + person.box[3]):
        for layer, paint in (("boxes", canvas.box), ("heads", canvas.head), ("arrows", canvas.arrow)):
            if layer in layers:
                paint(person)
    for person in scene.people if "labels" in layers else ():
        canvas.label(person)
    return canvas.image


class _Canvas:
    """Points are complex numbers, in the pixels of the drawing."""

    def __init__(self, scene: Scene, size: tuple[int, int], names: Mapping[int, str]) -> None:
        self.image = resized(scene.image, size)
        self.image = self.image.copy() if self.image is scene.image else self.image
        self._scene, self._zoom = scene, size[0] / scene.camera.width
        self._unit = line_unit(*size)
        self._names, self._things = names, dict(self._named_targets())

    def masks(self) -> None:
        labels = self._scene.labels
        zoom = np.divide(self.image.shape[1::-1], labels.shape[::-1])
        spans = _spans(labels, len(self._scene.people)).tolist()
        for number, (person, (left, top, right, bottom)) in enumerate(zip(self._scene.people, spans, strict=True), 1):
            if right <= left:
                continue
            own = (labels[top:bottom, left:right] == number).view(np.uint8)
            found = cv2.findContours(own, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=(left, top))[0]
            x, y = int(left * zoom[0]), int(top * zoom[1])
            part = self.image[y : math.ceil(bottom * zoom[1]), x : math.ceil(right * zoom[0])]
            outlines = [_smoothed(points[:, 0], zoom[0], zoom[1]) for points in found if len(points) > 8]
            tinted, colour = part.copy(), colour_of(person.id)
            cv2.fillPoly(tinted, [outline - (x << SHIFT, y << SHIFT) for outline in outlines], colour, shift=SHIFT)
            part[:] = cv2.addWeighted(tinted, TINT, part, 1 - TINT, 0)
            cv2.polylines(self.image, outlines, True, colour, self._width(0.9), cv2.LINE_AA, SHIFT)

    def targets(self) -> None:
        for region in self._scene.settings.ignore:
            corner, size = self._area(region.area)
            self._frame(corner, size, WHITE, 0.6)
            self._line([corner, corner + size], WHITE, 0.6)
            self._line([corner + size.real, corner + size.imag * 1j], WHITE, 0.6)
        looked_at = {episode.target for episode in self._scene.episodes}
        for name, (middle, size) in self._things.items():
            colour = MUTUAL if name in looked_at else THING
            self._frame(middle - size / 2, size, colour, 1.4)
            self._tag(name, middle - size.imag / 2 * 1j, 11, colour)

    def _named_targets(self) -> Iterator[tuple[str, tuple[complex, complex]]]:
        """The middle and the size of each that is in view."""
        settings, camera = self._scene.settings, self._scene.camera
        for target in settings.targets:
            if target.area:
                corner, size = self._area(target.area)
                yield target.name, (corner + size / 2, size)
            elif (centre := centre_of(target, settings, camera)) is not None and centre[2] > target.radius:
                # Far out of view, a lens's polynomial folds back into the picture.
                x, y = camera.project(centre[None])[0].tolist()
                in_view = 0 < x < camera.width and 0 < y < camera.height
                if in_view and np.allclose(camera.unproject(np.array([[x, y]])), centre / centre[2], atol=0.05):
                    side = 2 * target.radius * camera.fx / centre[2] * self._zoom
                    yield target.name, (complex(x, y) * self._zoom, complex(side, side))

    def _area(self, area: tuple[float, ...]) -> tuple[complex, complex]:
        x, y, width, height = (pixels_of(area, self._scene.camera) * self._zoom).tolist()
        return complex(x, y), complex(width, height)

    def looks(self) -> None:
        heads = {person.id: self._head(person) for person in self._scene.people if person.ellipse}
        mutual = {(e.person, e.target) for e in self._scene.episodes if e.kind == "mutual"}
        for look in self._scene.episodes:
            if look.kind != "look" or look.person not in heads:
                continue
            (start, radius), colour = heads[look.person], colour_of(look.person)
            if look.target == CAMERA:
                self._ring(start, (1.3 * radius,) * 2, WHITE, 0.8)
            elif isinstance(look.target, str) and look.target in self._things:
                self._arc(start, radius, self._things[look.target][0], 0, colour, mutual=False)
            elif isinstance(look.target, int) and look.target in heads and (look.target, look.person) not in mutual:
                self._arc(start, radius, *heads[look.target], colour, mutual=(look.person, look.target) in mutual)

    def _arc(self, start: complex, radius: float, end: complex, other: float, colour: Colour, *, mutual: bool) -> None:
        """From one head to another. It is bent, so that looks along one row of heads stay apart."""
        span = abs(end - start)
        if span < 1.3 * (radius + other) + 12 * self._unit:
            return
        lift = (end - start) * (-0.17j if end.real > start.real else 0.17j)
        if ((start + end) / 2 + lift).imag < 8 * self._unit:
            lift = -lift
        steps = np.linspace(1.1 * radius / span, 1 - 1.1 * other / span, 2 * max(int(span / (14 * self._unit)), 2))
        arc = (start + steps * (end - start) + 4 * steps * (1 - steps) * lift).tolist()
        outward = [(arc[i] - arc[j]) / abs(arc[i] - arc[j]) for i, j in ((0, 1), (-1, -2))]
        if mutual:
            for shade, width in ((INK, 5.5), (MUTUAL, 3.5)):
                self._line(arc[1:-1], shade, width)
            self._tip(arc[0], outward[0], MUTUAL, 13)
        else:
            for index in range(0, len(arc), 2):
                self._line(arc[index : index + 2], colour, 2)
        self._tip(arc[-1], outward[1], MUTUAL if mutual else colour, 13 if mutual else 10)

    def box(self, person: Person) -> None:
        x, y, width, height = (value * self._zoom for value in person.box)
        self._frame(complex(x, y), complex(width, height), colour_of(person.id), 1)

    def head(self, person: Person) -> None:
        """The partial ellipse, open at the neck."""
        if person.ellipse:
            radii = person.ellipse.radius_x * self._zoom, person.ellipse.radius_y * self._zoom
            self._ring(self._head(person)[0], radii, WHITE, 1.1, (120, 420))

    def arrow(self, person: Person) -> None:
        """The direction as the camera sees it: short when the head faces toward or away from it, and hollow if away."""
        if person.yaw is None or person.pitch is None:
            return
        (middle, radius), yaw, pitch = self._head(person), math.radians(person.yaw), math.radians(person.pitch)
        seen = complex(math.sin(yaw) * math.cos(pitch), -math.sin(pitch))
        end, colour = middle + seen * min(2.2 * radius + 8 * self._unit, radius + 60 * self._unit), colour_of(person.id)
        thin = 1.0 if radius > 9 * self._unit else 0.6
        self._line([middle, end], INK, 4 * thin)
        self._line([middle, end], colour, 2.2 * thin)
        if abs(end - middle) > 9 * self._unit:
            self._tip(end + 4 * self._unit * seen / abs(seen), seen / abs(seen), colour, 10 * thin)
        self._ring(middle, (3.2 * self._unit * thin,) * 2, colour, -1)
        if abs(person.yaw) > 90:
            self._ring(middle, (2 * self._unit * thin,) * 2, INK, -1)

    def label(self, person: Person) -> None:
        x, y, width, _ = (value * self._zoom for value in person.head_box or person.box)
        roomy = person.box[3] * self._zoom > 110 * self._unit
        targets = [e.target for e in self._scene.episodes if e.kind == "look" and e.person == person.id]
        shown = [person.id, *targets[:roomy]]
        words = [self._names.get(who, str(who)) if isinstance(who, int) else who for who in shown]
        self._tag(
            " \u203a ".join(words),
            complex(x + width / 2, y - 7 * self._unit),
            13 if roomy else 10,
            colour_of(person.id),
        )

    def _tag(self, text: str, foot: complex, units: float, colour: Colour) -> None:
        """Text on a pill that stands on `foot`, or as near to it as the picture allows."""
        size, font = round(units * self._unit), _font(max(text.replace("\u203a", ""), default="") <= LAST_LATIN)
        length = cv2.getTextSize((0, 0), text, (0, 0), font, size, 600)[2]
        radius, (height, across) = 0.72 * size, self.image.shape[:2]
        half = max(length / 2 - 0.3 * radius, 0.01)
        middle_x = min(max(foot.real, half + radius), across - half - radius)
        middle_y = min(max(foot.imag - radius, radius), height - radius)
        ends = [_fixed(complex(middle_x + side * half, middle_y)) for side in (-1, 1)]
        cv2.line(self.image, ends[0], ends[1], colour, round(2 * radius), cv2.LINE_AA, SHIFT)
        origin = round(middle_x - length / 2), round(middle_y + 0.36 * size)
        cv2.putText(self.image, text, origin, INK, font, size, 600)

    def _head(self, person: Person) -> tuple[complex, float]:
        assert person.ellipse is not None
        x, y, radius_x, radius_y, _ = person.ellipse
        return complex(x, y) * self._zoom, max(radius_x, radius_y) * self._zoom

    def _width(self, units: float) -> int:
        return max(round(units * self._unit), 1) if units > 0 else cv2.FILLED

    def _line(self, points: list[complex], colour: Colour, width: float) -> None:
        path = np.array([_fixed(point) for point in points], np.int32)
        cv2.polylines(self.image, [path], False, colour, self._width(width), cv2.LINE_AA, SHIFT)

    def _frame(self, corner: complex, size: complex, colour: Colour, width: float) -> None:
        self._line([corner + step for step in (0, size.real, size, size.imag * 1j, 0)], colour, width)

    def _tip(self, point: complex, along: complex, colour: Colour, length: float) -> None:
        corners = [_fixed(point - along * length * self._unit * turn) for turn in (-0.2, 0.9 + 0.55j, 0.9 - 0.55j)]
        cv2.fillConvexPoly(self.image, np.array(corners, np.int32), colour, cv2.LINE_AA, SHIFT)

    def _ring(
        self, middle: complex, radii: tuple[float, ...], colour: Colour, width: float, arc: tuple[int, int] = (0, 360)
    ) -> None:
        axes = [max(round(radius * (1 << SHIFT)), 0) for radius in radii]
        cv2.ellipse(self.image, _fixed(middle), axes, 0, *arc, colour, self._width(width), cv2.LINE_AA, SHIFT)


@cache
def _font(latin: bool) -> cv2.FontFace:
    return cv2.FontFace("sans" if latin else str(noto_cjk_sans_otc.FONT_PATH))


def _fixed(point: complex) -> tuple[int, int]:
    return round((point.real - 0.5) * (1 << SHIFT)), round((point.imag - 0.5) * (1 << SHIFT))


@kernel
def _spans(labels: np.ndarray, count: int) -> np.ndarray:
    """The box around each label's pixels, as left, top, right, bottom."""
    spans = np.zeros((count, 4), np.int64)
    spans[:, :2] = 1 << 30
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x]:
                i = np.int64(labels[y, x]) - 1
                spans[i, 0], spans[i, 1] = min(spans[i, 0], x), min(spans[i, 1], y)
                spans[i, 2], spans[i, 3] = max(spans[i, 2], x + 1), y + 1
    return spans


@kernel
def _smoothed(points: np.ndarray, zoom_x: float, zoom_y: float) -> np.ndarray:
    """Every third point of a closed outline, averaged with its neighbours, in the drawing's fixed-point coordinates."""
    result = np.empty((len(points) // 3, 2), np.int32)
    for index in range(len(result)):
        for axis, zoom in enumerate((zoom_x, zoom_y)):
            total = 0.0
            for offset in range(-2, 3):
                total += points[(3 * index + offset) % len(points), axis]
            result[index, axis] = round(((total / 5 + 0.5) * zoom - 0.5) * (1 << SHIFT))
    return result
