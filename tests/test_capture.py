import time
from fractions import Fraction
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_video

from eyeline.capture import Frame, open_source
from eyeline.capture.clock import Clock
from eyeline.config import EyelineError


def frames(path, **options):
    with open_source(path, **options) as source:
        return list(source)


def greys(count):
    return [np.full((48, 64, 3), 20 + 5 * index, np.uint8) for index in range(count)]


def test_a_slow_reader_gets_every_frame_of_a_file(tmp_path):
    with open_source(write_video(tmp_path / "a.mp4", greys(30))) as source:
        seen = [(time.sleep(0.005), frame)[1] for frame in source]
    assert [frame.number for frame in seen] == list(range(1, 31))
    assert [frame.image.mean() for frame in seen] == pytest.approx(range(20, 170, 5), abs=4)
    assert (source.dropped, source.exhausted, source.warning) == (0, True, None)


def test_the_newest_frame_wins_when_paced(tmp_path):
    with open_source(write_video(tmp_path / "a.mp4", greys(20)), paced=True) as source:
        numbers = [(time.sleep(0.25), frame.number)[1] for frame in source]
    assert numbers[-1] == 20 and source.dropped == 20 - len(numbers) > 0


@pytest.mark.parametrize("name", ["a.mp4", "a.MKV"])
def test_uneven_times_are_kept_and_start_at_zero(tmp_path, name):
    times = [5.0, 5.04, 5.3, 5.31, 7.0]
    assert [f.time for f in frames(write_video(tmp_path / name, greys(5), times))] == pytest.approx(
        np.subtract(times, 5)
    )


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_display_matrix_is_applied(tmp_path, turns, mirrored):
    image = np.zeros((48, 64, 3), np.uint8)
    image[:16, :32] = 255
    path = write_video(
        tmp_path / "a.mov", [image], prepare=lambda s: s.set_display_rotation(90 * turns, hflip=mirrored)
    )
    expected = np.rot90(image, turns)[:, :: -1 if mirrored else 1]
    assert ((frames(path)[0].image > 127) == (expected > 127)).all()


def test_pixels_become_square(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", greys(1), prepare=lambda s: setattr(s.cctx, "sample_aspect_ratio", Fraction(3, 2))
    )
    assert frames(path)[0].image.shape == (48, 96, 3)


def test_a_cut_off_video_gives_what_it_has_and_says_so(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 255, (80, 48, 64, 3), np.uint8))
    path = write_video(tmp_path / "a.mp4", noise, container_options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with open_source(path) as source:
        assert 20 < len(list(source)) < 60
    assert "cut off" in source.warning


def test_a_folder_plays_in_natural_order_and_names_a_bad_image(tmp_path):
    for name, image in zip(["f1.png", "F2.PNG", "f10.bmp"], greys(3), strict=True):
        cv2.imwrite(str(tmp_path / name), image)
    (tmp_path / "f5.jpg").write_text("no picture")
    with open_source(tmp_path) as source:
        assert [frame.image.max() for frame in source] == [20, 25, 30]
    assert "f5.jpg" in source.warning


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mp4", None, "No such file"),
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"words " * 500, "not a video"),
        ("a.txt", b"words\n" * 500, "no video|not a video"),
        ("a.png", b"words", "not an image"),
    ],
    ids=["missing", "empty", "foreign", "text", "image"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(EyelineError, match=f"{name}.*({message})"):
        frames(tmp_path / name)


@pytest.mark.parametrize(
    "image", [None, np.zeros((4, 4), np.uint8), np.zeros((4, 4, 3)), np.zeros((0, 4, 3), np.uint8)]
)
def test_a_frame_needs_a_colour_image(image):
    with pytest.raises(EyelineError, match="uint8"):
        Frame.from_image(image)


@given(st.lists(st.none() | st.floats(-1e5, 1e5), min_size=1, max_size=30), st.booleans())
def test_times_rise_whatever_the_stamps(stamps, live):
    clock = Clock()
    times = [clock.tick(stamp, 0.04, live=live) for stamp in stamps]
    assert times[0] == 0 and all(a < b for a, b in pairwise(times))


def test_grey_and_interlaced_video(tmp_path):
    combed = np.zeros((48, 64, 3), np.uint8)
    combed[::2, :32] = combed[1::2, 32:] = 255

    def interlaced(stream):
        stream.cctx.options = {"flags": "+ildct+ilme", "qp": "4"}

    image = frames(write_video(tmp_path / "i.mp4", [combed], prepare=interlaced))[0].image
    assert image[:, :28].min() > 200 and image[:, 36:].max() < 50
    grey = write_video(
        tmp_path / "g.mkv", greys(2), codec="ffv1", prepare=lambda s: setattr(s.cctx, "pix_fmt", "gray16le")
    )
    assert frames(grey)[1].image == pytest.approx(greys(2)[1], abs=2)


def test_deep_transparent_and_turned_images(tmp_path):
    image = np.zeros((16, 32, 3), np.uint8)
    image[:, :16] = 200
    orientation = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0"
    files = {
        "1 deep.PNG": cv2.imencode(".png", image.astype(np.uint16) * 257),
        "2 é.png": cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)),
        "3.JPG": cv2.imencodeWithMetadata(
            ".jpg", np.rot90(image), [cv2.IMAGE_METADATA_EXIF], [np.frombuffer(orientation, np.uint8)]
        ),
    }
    for name, (_, data) in files.items():
        (tmp_path / name).write_bytes(data)
    assert np.array([frame.image for frame in frames(tmp_path)]) == pytest.approx(np.array([image] * 3), abs=3)
