"""A session's masks as pictures, as COCO annotations, and as a data set of those that were accepted."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..config import EyelineError
from .footage import Footage
from .job import Job
from .reading import Moment, Session

MILLIMETRES = 1000


def write_mask(path: Path, mask: np.ndarray) -> None:
    """A grey PNG of person numbers: 8 bits deep if they fit, and otherwise 16."""
    highest = mask.max()
    if highest > 0xFFFF:
        raise EyelineError(f"cannot write {path.name}: person {highest} is past the 65,535 that a PNG holds")
    _write_png(path, mask.astype(np.uint8 if highest <= 0xFF else np.uint16))


def pictures(job: Job) -> None:
    job.path.mkdir()
    for moment, mask in _measured(job):
        write_mask(job.path / _name(moment), mask)


def coco(job: Job) -> None:
    _write_coco(job.path, job.session, _measured(job))


def data_set(job: Job) -> None:
    session = job.session
    if not (numbers := sorted(number for number, (_, own) in session.plan.masks.items() if own)):
        raise EyelineError(f"{session.folder} has no accepted masks; make some in `eyeline review`")
    for part in ("images", "depth", "masks"):
        (job.path / part).mkdir(parents=True)

    def written(footage: Footage) -> Iterator[tuple[Moment, np.ndarray]]:
        for moment in (moment for number in numbers for moment in session.moments(number, number)):
            job.reached(moment.time)
            picture = footage.picture(moment)
            mask = np.zeros(picture.image.shape[:2], np.int32)
            for person, own in session.accepted(moment).items():
                mask[own] = person
            write_mask(job.path / "masks" / _name(moment), mask)
            _write_png(job.path / "images" / _name(moment), picture.image)
            if picture.depth is not None:
                counts = np.rint(np.fmax(picture.depth, 0) * MILLIMETRES)
                _write_png(job.path / "depth" / _name(moment), np.where(counts > 0xFFFF, 0, counts).astype(np.uint16))
            yield moment, mask

    with closing(Footage(session)) as footage:
        _write_coco(job.path / "annotations.json", session, written(footage))


def _measured(job: Job) -> Iterator[tuple[Moment, np.ndarray]]:
    if not job.session.manifest.settings.session.pictures:
        raise EyelineError(f"the session {job.session.folder} holds numbers only, and no masks")
    return ((moment, job.session.mask(moment)) for moment in job.moments())


def _name(moment: Moment) -> str:
    return f"{moment.number:06}.png"


def _write_png(path: Path, image: np.ndarray) -> None:
    path.write_bytes(cv2.imencode(".png", image)[1].data)


def _write_coco(path: Path, session: Session, masks: Iterable[tuple[Moment, np.ndarray]]) -> None:
    """The annotations wait in a file of their own, so that neither list is held in memory."""
    about = {"description": f"Eyeline session {session.name}", "version": session.manifest.eyeline}
    start = json.dumps({"info": about, "licenses": [], "categories": [{"id": 1, "name": "person"}]})
    with path.open("w") as file, tempfile.TemporaryFile("w+", dir=path.parent) as later:
        file.write(f'{start[:-1]}, "images": [')
        count = 0
        for index, (moment, mask) in enumerate(masks):
            image = {"id": moment.number, "file_name": _name(moment), "width": mask.shape[1], "height": mask.shape[0]}
            file.write(",\n"[not index :] + json.dumps(image | {"time": moment.time, "camera": vars(moment.camera)}))
            for person, shape in _shapes(mask):
                count += 1
                who = {"track_id": person, "name": session.plan.label(person)}
                fields = {"id": count, "image_id": moment.number, "category_id": 1, "iscrowd": 0, **who, **shape}
                later.write(",\n"[count == 1 :] + json.dumps(fields, separators=(",", ":")))
        file.write('], "annotations": [')
        later.seek(0)
        shutil.copyfileobj(later, file)
        file.write("]}\n")


def _shapes(mask: np.ndarray) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each person's box, area and runs. COCO's runs go down the columns, and start with the background."""
    height, flat = mask.shape[0], cv2.transpose(mask).ravel()
    edges = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]])
    owners = flat[edges[:-1]]
    for person in np.unique(owners[owners > 0]).tolist():
        starts, ends = edges[:-1][owners == person], edges[1:][owners == person]
        counts = np.diff(np.column_stack([starts, ends]).ravel(), prepend=0, append=flat.size)
        (left, top), (right, bottom) = divmod(starts, height), divmod(ends - 1, height)
        y, low = (0, height - 1) if (left != right).any() else (top.min(), bottom.max())
        yield (
            person,
            {
                "bbox": [int(side) for side in (left[0], y, right[-1] - left[0] + 1, low - y + 1)],
                "area": int((ends - starts).sum()),
                "segmentation": {"size": list(mask.shape), "counts": np.trim_zeros(counts, "b").tolist()},
            },
        )
