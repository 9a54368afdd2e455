"""Print the model card's tables: the shipped nets on photographs and rendered people that were kept out of training.

Eyeline must be installed.
"""

import argparse
import csv
import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from eyeline.capture import Frame
from eyeline.pipeline import Pipeline, head_orientation

from .nets.augment import over, patch
from .photos import ALL_EMPTY, ALL_PEOPLE, Photo, load_photos, map_photos

SMALLEST_HEAD, LEAST_TRUST = 24, 0.4
SIZES = (8, 10, 12, 16, 24, 32)
INTERVAL = 1.5  # This many times the stated uncertainty should hold nine yaws of ten.


@dataclass(frozen=True)
class Case:
    image: np.ndarray
    box: np.ndarray
    yaw: float
    tilt: float = 0.0

    def grey(self) -> Case:
        return Case(cv2.cvtColor(cv2.cvtColor(self.image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR), self.box, self.yaw)

    def shrunk(self, height: float) -> Case:
        scale = height / self.box[3]
        image = cv2.resize(self.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return Case(image, self.box * scale, self.yaw, self.tilt)

    def lightness(self) -> float:
        """CIELAB's L* in the middle of the face, which mixes skin tone with light."""
        left, top, right, bottom = (np.tile(self.box[:2], 2) + np.tile(self.box[2:], 2) * (0.3, 0.5, 0.7, 0.75)).clip(0)
        face = self.image[int(top) : int(bottom) + 1, int(left) : int(right) + 1]
        return float(np.median(cv2.cvtColor(face, cv2.COLOR_BGR2Lab)[..., 0])) / 2.55


def real_cases(data: Path, work: Path) -> list[Case]:
    """Heads whose direction was fitted to landmarks."""
    labels = json.loads((work / "fitted.json").read_text())

    def cases(photo: Photo) -> list[Case]:
        heads = [head for head in labels[photo.key] if head and head["box"] and head["trust"][0] >= LEAST_TRUST]
        return [Case(photo.read(), np.array(h["box"]), h["yaw"]) for h in heads if h["box"][3] >= SMALLEST_HEAD]

    return [case for some in map_photos(cases, data, ALL_PEOPLE, held_out=True) for case in some]


def circle_cases(data: Path) -> list[Case]:
    """Heads whose yaw a vision-language model judged from their crops, with no net's answer in view."""
    photos = {photo.key: photo for photo in load_photos(data, ALL_PEOPLE) if photo.held_out}
    _, *rows = csv.reader(Path(__file__).with_name("circle.csv").read_text().splitlines())
    return [Case(photos[key].read(), np.array(box, float), float(yaw)) for key, *box, yaw in rows]


def rendered_cases(work: Path, grounds: list[np.ndarray]) -> list[Case]:
    rng, cases = np.random.default_rng(0), []
    for shard in map(np.load, sorted(work.glob("heads-held-out/*.npz"))):
        for image, box, angles, tilt in zip(*(shard[key] for key in ("image", "head", "angles", "tilt")), strict=True):
            case = Case(over(image, patch(grounds, rng, image.shape[:2], 4)), box, angles[0], tilt)
            cases.append(case.shrunk(rng.uniform(SMALLEST_HEAD, box[3])))
    return cases


def report(name: str, cases: list[Case]) -> None:
    yaws, _, stated = np.array([head_orientation(case.image, [case.box])[0] for case in cases]).T
    true = np.array([case.yaw for case in cases])
    errors = abs((yaws - true + 180) % 360 - 180)
    right = ((yaws + 22.5) // 45 - (true + 22.5) // 45) % 8 == 0
    error = f"{errors.mean():.1f} ± {1.96 * errors.std(ddof=1) / np.sqrt(len(cases)):.1f}°"
    print(f"| {name} | {len(cases):,} | {error} | {right.mean():.0%} | {(errors < INTERVAL * stated).mean():.0%} |")


def report_bands(name: str, cases: list[Case], values: list[float], bounds: tuple[int, ...]) -> None:
    for low, high in pairwise(bounds):
        report(f"{name} {low} to {high}", [c for c, value in zip(cases, values, strict=True) if low <= value < high])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    empty = [photo.read() for photo in load_photos(args.data, ALL_EMPTY) if photo.held_out]
    wrong = sum(bool(Pipeline().process(Frame.from_image(image)).people) for image in empty)
    print(f"Someone is found in {wrong} of {len(empty)} pictures of nobody.")
    print("| heads | count | yaw error | right class of eight | inside the interval |")
    real, rendered = real_cases(args.data, args.work), rendered_cases(args.work, empty)
    report("real", real)
    report("judged", circle := circle_cases(args.data))
    report_bands("judged, turned by", circle, [abs(case.yaw) for case in circle], (0, 45, 90, 135, 181))
    faces = [case for case in real if abs(case.yaw) < 45]
    report_bands("real faces, lightness", faces, [case.lightness() for case in faces], (0, 35, 55, 101))
    report("real, grey", [case.grey() for case in real])
    for size in SIZES:
        report(f"real, at {size} px", [case.shrunk(size) for case in real if case.box[3] >= size])
    report("rendered", rendered)
    report_bands("rendered, camera tilt", rendered, [case.tilt for case in rendered], (-15, 15, 40, 65))


if __name__ == "__main__":
    main()
