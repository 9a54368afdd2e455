"""The pose, colour and contour cues, on known shapes and on the demo clip's rendered people."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import eyeline

from benchmarks.measures import mask_iou
from eyeline.capture import Frame
from eyeline.config import EyelineError, load_settings
from eyeline.pipeline import Pipeline
from eyeline.pipeline.cues import bodies, parts
from eyeline.pipeline.cues.crop import Crop
from eyeline.pipeline.cues.outline import find_outline
from eyeline.pipeline.cues.pose import find_pose
from eyeline.pipeline.cues.projections import boosted, ica_r
from eyeline.pipeline.cues.segments import NORMS, SHAPE, Contours, find_segments, on_silhouette
from eyeline.pipeline.cues.superpixels import superpixels

ALL = "network,background,previous,colour,pose,contour"


def run(images, cues, **more):
    settings = load_settings(overrides={"cut.cues": cues} | {f"cut.{name}": value for name, value in more.items()})
    return list(Pipeline(settings).run(Frame.from_image(image, i + 1, i / 10) for i, image in enumerate(images)))


def puppet(arms=(-20, 20), legs=(-5, 5)):
    """A figure with straight limbs at these angles before a mottled wall: its picture, mask, box and head's box."""
    image = cv2.resize(np.random.default_rng(0).integers(130, 220, (12, 12, 3), np.uint8), (400, 400))
    wall = image.copy()
    limbs = [(200 + 14 * s + 200j, a, 150, 26, (90, 40, 20)) for s, a in zip((-1, 1), legs, strict=True)]
    limbs += [(200 + 28 * s + 108j, a, 115, 18, (30, 30, 170)) for s, a in zip((-1, 1), arms, strict=True)]
    for start, angle, length, width, colour in limbs:
        end = start + length * parts.heading(np.radians(angle))
        cv2.line(image, (int(start.real), int(start.imag)), (int(end.real), int(end.imag)), colour, width)
    cv2.rectangle(image, (170, 98), (230, 205), (30, 30, 170), cv2.FILLED)
    cv2.ellipse(image, (200, 74), (18, 24), 0, 0, 360, (60, 90, 130), cv2.FILLED)
    mask = (image != wall).any(axis=2)
    return image, mask, parts.corners_of(cv2.boundingRect(mask.view(np.uint8))), np.array([182.0, 50, 218, 98])


@given(st.floats(-180, 180), st.floats(8, 30), st.floats(4, 20))
def test_a_parts_corners_spots_and_distances_agree(angle, length, width):
    step = parts.heading(np.radians(angle)) * length / 2
    row = parts.rows(32 + 32j - step, 32 + 32j + step, width)
    part = parts.described(np.repeat(row, 10, axis=0), np.array([0, 0, 64, 64]))[0]
    assert part.visible and (part.length, part.width) == pytest.approx((length, width), abs=0.06)
    distances = parts.distances(row, 64, 64)[0]
    for y, x in np.argwhere(distances < 0)[::7].tolist():
        assert cv2.pointPolygonTest(part.corners.astype(np.float32), (x + 0.5, y + 0.5), True) > -0.2
    assert parts.sampled(distances, parts.places(row, parts.grid(3, (-0.2, 0.2)), 64, 64)).max() < 0.71
    assert parts.sampled(distances, parts.places(row, parts.grid(3, (-0.9, 0.9)), 64, 64)).min() > 0


def test_superpixels_keep_to_one_side_of_an_edge():
    side = np.add.outer(np.arange(60), 2 * np.arange(80)) > 100
    labels = superpixels(np.where(side[..., None], np.uint8([30, 30, 200]), np.uint8([200, 90, 30])), 10)
    assert not set(labels[side]) & set(labels[~side]) and len(np.unique(labels)) > 35


@pytest.mark.parametrize("method", [boosted, ica_r])
def test_a_projection_sets_a_part_off_from_its_background(method):
    part = np.arange(900) < 300
    colours = np.random.default_rng(0).normal(120, 12, (3, 900)) + np.outer((-40, 0, 50), part)
    projected = method(colours, part) @ colours
    assert np.percentile(projected[part], 2) > np.percentile(projected[~part], 98)


@pytest.mark.parametrize(("arms", "legs"), [((-20, 20), (-5, 5)), ((-75, 30), (-20, 15)), ((-30, 120), (-10, 30))])
def test_limbs_are_found_where_they_point(arms, legs):
    image, _, box, head = puppet(arms, legs)
    found = parts.described(find_pose(Crop(image, box), head, 0).parts, box)
    assert [part.name for part in found] == list(parts.NAMES) and abs(found[1].angle) < 10
    assert [part.angle for part in found[2:]] == pytest.approx(np.repeat([*arms, *legs], 2), abs=20)


def test_a_square_has_four_segments_and_normalised_blocks():
    contours = Contours.of(cv2.rectangle(np.zeros((*SHAPE, 3), np.uint8), (20, 20), (90, 150), (0, 0, 255), cv2.FILLED))
    assert (np.bincount(contours.segments) > 50).sum() == 4
    used = contours.blocks("l1").any(axis=2)
    for norm, order in (("l1", 1), ("l1-sqrt", 2), ("l2", 2), ("l2-hyst", 1)):
        assert np.linalg.norm(contours.blocks(norm)[used], order, axis=1) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("norm", NORMS)
def test_the_silhouette_scores_above_clutter_and_closes(norm):
    image, mask, box, head = puppet((-12, 12))
    for line in np.random.default_rng(1).integers(0, 400, (40, 2, 2)).tolist():
        image = np.where(mask[..., None], image, cv2.line(image.copy(), *line, (90, 90, 90), 2))
    found = find_segments(image, box, norm)
    values, on = found.likelihood.take(found.contours.pixels), on_silhouette(found.contours, mask, found.region)
    assert values[on].mean() > 1.5 * values[~on].mean()
    inside = cv2.fillPoly(np.zeros(mask.shape, np.uint8), [find_outline(found, head).astype(np.int32)], 1)
    assert mask_iou(inside > 0, mask) > 0.6


@given(st.lists(st.floats(-100, 500), min_size=2, max_size=2), st.lists(st.floats(1, 300), min_size=2, max_size=2))
def test_an_outline_closes_wherever_the_head_is(corner, size):
    image, _, box, _ = puppet()
    outline = find_outline(find_segments(image, box, "l2"), np.array([*corner, *np.add(corner, size)]))
    assert cv2.pointPolygonTest(outline.astype(np.float32), ((box[0] + box[2]) / 2, 300), False) > 0


@pytest.mark.parametrize(("cues", "least"), [("pose,colour", 0.75), ("colour", 0.65), ("contour", 0.5), (ALL, 0.85)])
def test_cues_cut_people_out_without_the_networks_pixels(scenes, cues, least):
    (scene,) = run([scenes[-1].image], cues)
    assert len(scene.people) == 4 and mask_iou(scene.mask > 0, scenes[-1].mask > 0) > least
    assert ("pose" in cues) == ("parts" in scene.as_dict()["people"][0])


def test_the_pose_parts_people_whose_boxes_overlap(stage):
    image = stage((2, 300, 50, 0.9), (4, 350, 60, 0.9))
    (posed,), (network,) = run([image], "pose,colour"), run([image], "network")
    assert len(posed.people) == 2 and all(mask_iou(posed.mask == id, network.mask == id) > 0.65 for id in (1, 2))


def test_in_video_people_are_studied_now_and_then_and_parts_follow_them(stage, monkeypatch):
    searches = []
    monkeypatch.setattr(bodies, "find_pose", lambda *given: searches.append(1) or find_pose(*given))
    found = run([stage((2, 200 + 6 * i, 50, 0.9)) for i in range(15)], ALL, refresh=0.95)
    assert len(searches) == 2
    for scene in found:
        (person,) = scene.people
        assert scene.parts(person)[1].x == pytest.approx(person.box[0] + person.box[2] / 2, abs=15)


@pytest.mark.parametrize("cues", [ALL, "pose,colour,contour"])
def test_people_may_be_tiny_or_leave_the_picture(stage, cues):
    images = [stage((2, 560 + 14 * i, 60, 0.9), (4, 200, -30 * i, 1.4), (1, 20, 290, 0.15)) for i in range(10)]
    found = run(images, cues, refresh=0)
    assert found[0].mask.any() and all(
        np.isfinite(scene.parts(p)[9][1:]).all() for scene in found for p in scene.people if p.head_box
    )


def test_segment_lists_ten_parts_that_lie_on_the_body(scenes, tmp_path):
    cv2.imwrite(str(tmp_path / "group.png"), scenes[-1].image)
    assert eyeline("segment", tmp_path / "group.png", "--out", tmp_path / "out").returncode == 0
    mask = cv2.imread(str(tmp_path / "out/group.png"), cv2.IMREAD_UNCHANGED)
    for person in json.loads((tmp_path / "out/group.json").read_text())["people"]:
        assert [part["name"] for part in person["parts"]] == list(parts.NAMES)
        assert sum(mask[int(p["y"]), int(p["x"])] == person["id"] for p in person["parts"] if p["visible"]) >= 8


@pytest.mark.parametrize("cues", ["pose,hats", ""])
def test_wrong_cues_are_named(cues):
    with pytest.raises(EyelineError, match=r"cut\.cues"):
        load_settings(overrides={"cut.cues": cues})
