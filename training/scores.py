"""Fit the weights that turn what the person net says of a box into the chance that it is a person.

It uses the photographs kept out of training and, since those are few, as many of the others. Eyeline must be installed.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from eyeline.pipeline.boxes import overlaps
from eyeline.pipeline.detect import View, detect

from .photos import EMPTY, HELD_OUT_ONE_IN, load_photos

PIXELS, LEAST_OVERLAP = (384 * 288, 2 * 384 * 288), 0.4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cues, right = [], []
    for index, photo in enumerate(load_photos(parser.parse_args().data, ("coco", "voc2007", *EMPTY))):
        crowd = photo.info.get("may_have_unlabelled_crowd") or any(person.get("iscrowd") for person in photo.people)
        if crowd or not (photo.held_out or index % HELD_OUT_ONE_IN == 0):
            continue
        image = photo.read()
        size = np.array(image.shape[1::-1], float)
        width, height = (np.rint(size * np.sqrt(PIXELS[index % 2] / size.prod()) / 32) * 32).astype(int)
        true = np.array([person["bbox"] for person in photo.people], float).reshape(-1, 4)
        true[:, 2:] += true[:, :2]
        for found in detect(image, np.ones(2), View(np.array([0, 0, *size]), (width, height))).detections:
            shared = overlaps(found.box[None], true)[0]
            cues.append(found.cues)
            right.append(shared.max(initial=0) > LEAST_OVERLAP)
            true = np.delete(true, shared.argmax(), axis=0) if right[-1] else true
    table, labels = np.array(cues), np.array(right)
    fit = minimize(lambda weights: (np.logaddexp(0, table @ weights) - labels * (table @ weights)).sum(), 0 * table[0])
    print(f"ODDS_WEIGHTS = {tuple(fit.x.round(2).tolist())}  # from {len(labels)} boxes, {labels.sum()} of them right")


if __name__ == "__main__":
    main()
