"""What cameras do to a picture, at random."""

import cv2
import numpy as np


def degraded(image: np.ndarray, rng: np.random.Generator, shrink: float) -> np.ndarray:
    """Seen with `shrink` times fewer pixels along each side, and perhaps blur, noise and compression."""
    size = image.shape[1::-1]
    if shrink > 1:
        image = cv2.resize(image, (int(size[0] / shrink), int(size[1] / shrink)), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.12:
        image = cv2.blur(image, (3, 1))
    if rng.random() < 0.3:
        noise = rng.integers(0, rng.integers(4, 20), image.shape, np.uint8)
        image = cv2.add(image, noise)
    if rng.random() < 0.35:
        packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))])[1]
        image = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return cv2.resize(image, size)


def placement(source: np.ndarray, target: np.ndarray, scale: np.ndarray, degrees: float) -> np.ndarray:
    """The affine map that scales each axis, turns, and takes the point `source` to `target`."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]]) * scale
    return np.column_stack([linear, target - linear @ source])


def warped(
    image: np.ndarray, warp: np.ndarray, size: tuple[int, int], *, labels: bool = False, border: int = 0
) -> np.ndarray:
    """Apply a map between pixel-corner coordinates, without aliasing."""
    while not labels and abs(warp[1, 1]) < 0.55 and min(image.shape[:2]) > 8:
        image = cv2.resize(image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2], None, fx=0.5, fy=0.5)
        warp = warp * [2, 2, 1]
    centred = np.column_stack([warp[:, :2], warp[:, 2] + warp[:, :2].sum(axis=1) / 2 - 0.5])
    return cv2.warpAffine(
        image, centred, size, flags=cv2.INTER_NEAREST if labels else cv2.INTER_LINEAR, borderMode=border
    )


def moved_boxes(boxes: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """Boxes after a map, each taken as the ellipse within it, so that turning does not inflate them."""
    sizes = np.sqrt(boxes[:, 2:] ** 2 @ warp[:, :2].T ** 2)
    return np.hstack([(boxes[:, :2] + boxes[:, 2:] / 2) @ warp[:, :2].T + warp[:, 2] - sizes / 2, sizes])


def over(front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """A premultiplied BGRA picture over a BGR one."""
    clear = cv2.cvtColor(255 - front[..., 3], cv2.COLOR_GRAY2BGR)
    return cv2.add(cv2.cvtColor(front, cv2.COLOR_BGRA2BGR), cv2.multiply(back, clear, scale=1 / 255))


def patch(pictures: list[np.ndarray], rng: np.random.Generator, size: tuple[int, int], zoom: float) -> np.ndarray:
    """A random part of one of the pictures, enlarged up to `zoom` times."""
    picture = pictures[rng.integers(len(pictures))]
    scale = np.exp(rng.uniform(-0.4, np.log(zoom))) * np.array([rng.choice([-1, 1]), 1])
    warp = placement(rng.uniform(0.25, 0.75, 2) * picture.shape[1::-1], np.divide(size, 2), scale, 0)
    return warped(picture, warp, size, border=cv2.BORDER_REFLECT)
