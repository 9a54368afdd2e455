"""Whether contour segments on the silhouette score above the others, under each normalisation."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from eyeline.pipeline.cues.outline import find_outline
from eyeline.pipeline.cues.parts import corners_of
from eyeline.pipeline.cues.segments import NORMS, find_segments, on_silhouette

from .measures import mask_iou, matches, with_interval
from .stills import scenes, true_mask


def report(data: Path) -> None:
    for name in ("ccp-fullbody", "coco-upperbody"):
        results = defaultdict(list)
        for scene, labelled in scenes(data / "eval/stills" / name):
            for i, j in matches((p.box for p in scene.people), (person["bbox"] for person in labelled), 0.5):
                person, true = scene.people[i], true_mask([labelled[j]], scene.image)
                for norm in NORMS:
                    found = find_segments(scene.image, corners_of(person.box), norm)
                    values, on = (
                        found.likelihood.take(found.contours.pixels),
                        on_silhouette(found.contours, true, found.region),
                    )
                    if on.any() and not on.all():
                        outline = find_outline(found, corners_of(person.head_box) if person.head_box else None)
                        inside = cv2.fillPoly(np.zeros(true.shape, np.uint8), [outline.astype(np.int32)], 1) > 0
                        above = np.searchsorted(np.sort(values[~on]), values[on]).mean() / (~on).sum()
                        results[norm].append((values[on].mean(), values[~on].mean(), above, mask_iou(inside, true)))
        for norm, rows in results.items():
            on, off, above, outlined = np.transpose(rows)
            print(
                f"contours, {name}, {norm}: silhouette {on.mean():.3f}, others {off.mean():.3f}, ratio "
                f"{with_interval(on / off, 2)} (above 1 for {(on > off).sum()} of {len(on)} people), "
                f"AUC {above.mean():.2f}, IoU of the outline {outlined.mean():.3f}"
            )
