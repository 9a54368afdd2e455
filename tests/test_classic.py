"""Park and Aggarwal's system with no network, and the commands that teach it head directions."""

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from support import DEMO

from benchmarks.measures import box_overlaps, mask_iou
from eyeline.app.cli import main
from eyeline.capture import Frame
from eyeline.config import EyelineError, load_settings
from eyeline.pipeline import Pipeline, nets
from eyeline.pipeline.moments import MomentClassifier, head_patch, moments
from eyeline.pipeline.orientation import FACINGS
from eyeline.pipeline.silhouettes import find_silhouettes

WALL = np.full((240, 320, 3), (200, 190, 180), np.uint8)


def head(yaw, height=40):
    """A dark ball with a bright face."""
    across = np.arcsin(np.linspace(-1, 1, round(0.8 * height)))
    face = (np.cos(across - np.radians(yaw)) > 0.1) * (np.arange(height) > 0.3 * height)[:, None]
    hair = 30 + 20 * np.linspace(1, 0, height)[:, None]
    return np.where(face[..., None], (70, 120, 200), hair[..., None]).astype(np.uint8)


def room(*people):
    """Each person is the x of their middle, the y of their top, and their yaw."""
    image = WALL.copy()
    for x, y, yaw in people:
        cv2.rectangle(image, (x - 32, y + 42), (x + 32, y + 120), (40, 40, 150 - x // 3), cv2.FILLED)
        for side in (-1, 1):
            cv2.line(image, (x + 14 * side, y + 120), (x + 22 * side, y + 190), (90, 30, 20), 20)
        cv2.line(image, (x, y + 30), (x, y + 50), (50, 60, 90), 12)
        oval = cv2.ellipse(np.zeros((40, 32), np.uint8), ((15.5, 19.5), (32, 40), 0), 1, cv2.FILLED)
        cv2.copyTo(head(yaw), oval, image[y : y + 40, x - 16 : x + 16])
    return image


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def sorted_heads(tmp_path):
    for index, name in enumerate(FACINGS):
        (tmp_path / "heads" / name).mkdir(parents=True)
        for turn in (-9, -3, 3, 9):
            cv2.imwrite(str(tmp_path / "heads" / name / f"{turn}.png"), head(45 * index + turn, 50 + turn))
    return tmp_path / "heads"


def test_moments_ignore_size_exposure_and_glints():
    plain, dim = head(45), head(45, 120) // 2
    dim[50:56, 30:36] = 255
    first, second = moments(np.array([head_patch(i, np.array([0, 0, *i.shape[1::-1]])) for i in (plain, dim)]), 2)
    assert first.shape == (12,) and abs(first - second).max() < 0.15 and np.ptp(first) > 1


def test_people_in_one_blob_are_parted_at_its_peaks():
    image = room((120, 20, 0), (180, 30, 0))
    found = find_silhouettes(image, (image != WALL).any(axis=2) * np.int8(80)).detections
    heads = [(*d.head[:2], *(d.head[2:] - d.head[:2])) for d in found]
    assert len(found) == 2 and np.diag(box_overlaps(heads, [(104, 20, 32, 40), (164, 30, 32, 40)])).min() > 0.75


def test_someone_who_has_left_leaves_no_ghost():
    assert not find_silhouettes(WALL, (room((120, 20, 0)) != WALL).any(axis=2) * np.int8(80)).detections


def test_the_classic_system_runs_no_network(sorted_heads, tmp_path, monkeypatch):
    trained = command("heads", "train", sorted_heads, "--out", tmp_path / "model")
    assert trained.exit_code == 0 and "32 heads" in trained.output
    monkeypatch.setattr(nets, "_session", None)
    images = [WALL] * 10 + [room((60 + i, 20, 90), (250, 20, -90)) for i in range(12)]
    settings = load_settings(overrides={"head.model": tmp_path / "model"}, preset="classic")
    *_, last = Pipeline(settings).run(Frame.from_image(image, i + 1, i / 10) for i, image in enumerate(images))
    assert [(p.id, p.facing, p.target) for p in last.people] == [(1, "right", 2), (2, "left", 1)]
    assert mask_iou(last.mask > 0, (images[-1] != WALL).any(axis=2)) > 0.95


def test_the_shipped_examples_read_rendered_heads_roughly(scenes):
    model, errors = MomentClassifier.load(), []
    for scene in scenes[::10]:
        for person in (person for person in scene.people if person.head_box):
            x, y, width, height = person.head_box
            errors.append(model.read(scene.image, np.array([[x, y, x + width, y + height]]))[0].yaw - person.yaw)
    assert np.median(abs((np.array(errors) + 180) % 360 - 180)) < 45


def test_collected_heads_train_from_a_table(tmp_path):
    assert command("heads", "collect", DEMO, "--out", tmp_path, "--count", 10).exit_code == 0
    files = sorted((tmp_path / "unsorted").iterdir())
    assert len(files) == 10 and all((tmp_path / name).is_dir() for name in FACINGS)
    assert "0 labelled heads" in command("heads", "train", tmp_path, "--out", tmp_path / "model").output
    (tmp_path / "labels.csv").write_text(
        "file,yaw\n" + "".join(f"unsorted/{f.name},{30 * i}\n" for i, f in enumerate(files))
    )
    assert "easily outvoted" in command("heads", "train", tmp_path, "--out", tmp_path / "model").output
    assert MomentClassifier.load(tmp_path / "model").angles[7].tolist() == [-150, 0]
    assert "--overwrite" in command("heads", "train", tmp_path, "--out", tmp_path / "model").output


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,yaw\nfront/3.png,left", "line 2 of"),
        ("file,yaw\nfront/3.png,nan", "line 2 of"),
        ("file,yaw,head_x\nfront/3.png,0,4", "line 2 of"),
        ("file,yaw\nfront/4.png,0", "cannot open"),
        ("file,yaw,head_x,head_y,head_w,head_h\nfront/3.png,0,900,0,10,10", "outside the picture"),
    ],
)
def test_a_wrong_label_is_named(sorted_heads, table, message):
    (sorted_heads / "labels.csv").write_text(table)
    result = command("heads", "train", sorted_heads, "--out", sorted_heads / "model")
    assert result.exit_code == 1 and message in result.output


def test_what_the_classic_system_lacks_is_named(tmp_path):
    np.savez(tmp_path / "other.npz", features=np.zeros((9, 5)), angles=np.zeros((9, 2)), brightest=1)
    for path, message in (
        (DEMO, "no head model"),
        (tmp_path / "other.npz", "no head model"),
        (tmp_path, "cannot read"),
    ):
        with pytest.raises(EyelineError, match=message):
            MomentClassifier.load(path)
    assert "--background" in command("segment", DEMO, "--out", tmp_path, "--preset", "classic").output
    assert "choose from classic" in command("segment", DEMO, "--out", tmp_path, "--preset", "modern").output
    with pytest.raises(EyelineError, match=r"background\.enabled"):
        Pipeline(load_settings(None, {"background.enabled": False}, "classic")).process(Frame.from_image(WALL))
