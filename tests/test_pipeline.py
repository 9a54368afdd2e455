"""The real networks on the demo clip, and on scenes pasted together from it. These people are rendered."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import ROOT

from benchmarks.measures import idf1, mask_iou
from benchmarks.positions import judge_clip
from eyeline.capture import Frame
from eyeline.config import LAYERS, EyelineError, Settings
from eyeline.pipeline import Pipeline, Segment, draw, find_episodes


def run(images, fps=10, settings=None):
    return Pipeline(settings).run(Frame.from_image(image, i + 1, i / fps) for i, image in enumerate(images))


def ids(scene):
    return [person.id for person in scene.people]


def test_the_demo_is_measured_well(scenes):
    results = judge_clip(scenes, ROOT / "tests/demo-truth.csv")
    assert np.mean(results["right"]) > 0.8 and np.mean(results["yaw"]) < 12 and np.median(results["position"]) < 0.1
    assert {person.id for scene in scenes for person in scene.people} == {1, 2, 3, 4}
    assert {(e.person, e.target) for e in find_episodes(scenes) if e.kind == "mutual"} >= {(1, 2), (1, 3), (2, 4)}


def test_masks_heads_and_boxes_agree(scenes):
    for scene in scenes[:40:5] + scenes[-40::5]:
        for person in scene.people:
            rows, columns = np.nonzero(scene.mask == person.id)
            assert np.percentile(columns, [25, 75]).min() > person.box[0] and np.ptp(rows) > 0.85 * person.box[3]
            assert scene.head_mask(person).sum() > 0.5 * person.head_box[2] * person.head_box[3]
            assert person.position_kind == "estimated" and person.ellipse.support > 0.5


def test_equal_frames_give_equal_scenes_with_either_solver(scenes, pymaxflow):
    again = run((scene.image for scene in scenes[:12]), 20, Settings(cut={"solver": "pymaxflow"}))
    for before, after in zip(scenes, again, strict=False):
        assert (before.labels == after.labels).all() and [p.yaw for p in before.people] == [p.yaw for p in after.people]


def test_ids_last_through_a_crossing(stage):
    first, *_, last = run(stage((1, 120 + 10 * i, 60, 0.6), (2, 520 - 10 * i, 50, 0.85)) for i in range(40))
    assert ids(first) == ids(last) == [1, 2] and last.people[0].box[0] > 400 > 200 > last.people[1].box[0]


def test_an_id_lasts_through_an_occlusion_in_which_it_has_no_row(stage):
    found = list(run([stage((2, 300, 50, 0.9))] * 10 + [stage()] * 30 + [stage((2, 330, 50, 0.9))] * 5))
    assert (ids(found[9]), ids(found[25]), ids(found[-1])) == ([1], [], [1]) and not found[25].mask.any()


def test_someone_else_in_the_same_place_is_someone_else(stage):
    *_, last = run([stage((2, 300, 50, 0.9))] * 10 + [stage()] * 30 + [stage((3, 300, 50, 0.6))] * 5)
    assert ids(last) == [2]


def test_an_hour_of_keeping_still_changes_nothing(stage):
    first, *others = run([stage((2, 300, 50, 0.9))] * 121, fps=1 / 30)
    assert all(ids(scene) == [1] for scene in others) and mask_iou(first.mask > 0, others[-1].mask > 0) > 0.9


@pytest.mark.parametrize("who", [1, 2, 3, 4])
@pytest.mark.parametrize("heads_above", [1.2, 1.7])
def test_a_body_is_tracked_without_its_head(stage, scenes, who, heads_above):
    *_, last = run([stage((who, 400, -1.5 * heads_above * scenes[-1].people[who - 1].head_box[3], 1.5))] * 5)
    (person,) = last.people
    assert (person.head_box, person.yaw, person.position, person.target) == (None, None, None, "unknown")


def test_a_head_is_followed_until_it_has_left_the_picture(stage):
    found = list(run(stage((2, 400, 10 - 6 * i, 1.5)) for i in range(24)))
    assert all(ids(scene) == [1] for scene in found)
    assert found[7].people[0].head_box and not found[-1].people[0].head_box


def test_a_crowd_of_sixty_is_counted(stage):
    crowd = stage(
        *((2 + 2 * (i % 2), 48 + 96 * (i % 20), 40 + 350 * (i // 20), 1) for i in range(60)), size=(1920, 1080)
    )
    first, *_, last = run([crowd] * 8)
    assert ids(first) == ids(last) == list(range(1, 61)) and len(np.unique(last.mask)) == 61


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (700, 3), (121, 161), (2160, 3840)])
def test_an_empty_picture_of_any_size_gives_nobody(shape):
    for scene in run([np.full((*shape, 3), 90, np.uint8)] * 3):
        assert scene.people == () and scene.mask.shape == shape and draw(scene).shape == (*shape, 3)


def test_ids_stay_unique_when_the_size_changes(stage):
    small, large = run([stage((2, 300, 50, 0.9)), stage((2, 300, 50, 0.9), size=(800, 400))])
    assert (ids(small), ids(large)) == ([1], [2])


def test_an_empty_room_sharpens_the_first_mask(stage, tmp_path):
    cv2.imwrite(str(tmp_path / "room.png"), stage())
    image, settings = stage((2, 300, 50, 0.9)), Settings(background={"image": tmp_path / "room.png"})
    true = cv2.absdiff(image, stage()).max(axis=2) > 12  # Some wall is pasted along with the person.
    assert mask_iou(next(run([image], settings=settings)).mask > 0, true) > mask_iou(next(run([image])).mask > 0, true)
    with pytest.raises(EyelineError, match="another camera"):
        next(run([image[:, :300]], settings=settings))


def test_a_frame_beyond_the_limits_is_refused():
    with pytest.raises(EyelineError, match="32,000 on a side"):
        Frame.from_image(np.zeros((20, 70_000, 3), np.uint8))
    for fov in (0, 200, np.nan):
        with pytest.raises(EyelineError, match="field of view"):
            Frame.from_image(np.zeros((64, 64, 3), np.uint8), fov=fov)


def test_time_must_rise():
    pipeline, frame = Pipeline(), Frame.from_image(np.zeros((64, 64, 3), np.uint8))
    pipeline.process(frame)
    with pytest.raises(EyelineError, match="must rise"):
        pipeline.process(frame)


def test_each_layer_draws_and_leaves_the_frame_alone(scenes):
    scene, before = scenes[30], scenes[30].image.copy()
    wearer = replace(scene.people[0], segments=(Segment("torso", 200, 200, 200, 150, 200, 250, 900),))
    screen = Settings(targets=[{"name": "screen", "area": (0.1, 0.1, 0.2, 0.2)}])
    scene = replace(scene, people=(wearer, *scene.people[1:]), settings=screen)
    assert all((draw(scene, [layer]) != before).any() for layer in LAYERS)
    assert (draw(scene, []) == before).all() and (scene.image == before).all()


def test_idf1_of_a_track_that_changes_its_id_halfway():
    box, far = (0, 0, 10, 10), (50, 50, 10, 10)
    assert idf1([({1: box, 9: far}, {1: box}, {2: far})] * 5 + [({2: box}, {1: box}, {})] * 5) == 0.5
