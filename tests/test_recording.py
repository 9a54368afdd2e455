"""A session's pictures: recording them, playing them, and what is left after a failure."""

import json
import signal
import subprocess
import time
from itertools import cycle, islice

import av
import numpy as np
import pytest
from support import DEMO, PATIENCE_S, POSIX, eyeline, until, write_video
from support.sessions import scripted
from support.streams import motion_jpeg

from eyeline.app import recording
from eyeline.app.recording import Recorder
from eyeline.calibration import Camera, Rig
from eyeline.capture import Source, open_source
from eyeline.capture.depth import in_metres
from eyeline.capture.geometry import Geometry
from eyeline.capture.opening import reader_for
from eyeline.capture.playback import Playback
from eyeline.capture.reader import Picture, Reader
from eyeline.config import EyelineError, Settings, load_settings
from eyeline.pipeline import Scene
from eyeline.session import Session, SessionWriter, export
from eyeline.session.footage import Footage
from eyeline.session.pruning import pruned

NOISE = np.random.default_rng(0).integers(0, 255, (5, 240, 320, 3), np.uint8)


class Given(Reader):
    name = stem = "given"

    def __init__(self, pictures):
        self.pictures = lambda: iter(pictures)

    open = close = pictures = lambda _: None


def grey(level, size=(64, 48)):
    return np.full((*size[::-1], 3), level, np.uint8)


def empty(frame):
    return Scene(frame.number, frame.time, frame.camera, (), (), None, frame.image, frame.captured, frame.after_gap)


def there_and_back(pictures, folder):
    with Source(Given(pictures), Geometry(Settings())) as source, SessionWriter(folder, source) as writer:
        taken = list(source)
        for frame in taken[::2]:  # As when the analysis drops frames.
            writer.add(empty(frame))
    with open_source(folder) as source:
        played = list(source)
    assert source.warning is None and [frame.time for frame in played] == pytest.approx(
        [f.time for f in taken], abs=1e-5
    )
    for before, after in zip(taken, played, strict=True):
        assert (before.camera, before.rig, before.after_gap) == (after.camera, after.rig, after.after_gap)
        assert abs(before.image.astype(int) - after.image).max() <= 3
    return zip(taken, played, strict=True)


@pytest.mark.parametrize("unit", [0.001, 1 / 5000, None])
def test_depth_comes_back_bit_for_bit(tmp_path, unit):
    counts = np.random.default_rng(1).integers(0, 65536, (6, 47, 63), np.uint16)
    counts[:, 0, :2] = 0, 65535
    depths = [None if index in (0, 3) else in_metres(each, unit or 0.00123) for index, each in enumerate(counts)]
    pictures = [Picture(grey(30 * i, (63, 47)), 7 + i * i / 29, depth=d, depth_unit=unit) for i, d in enumerate(depths)]
    for before, after in there_and_back(pictures, tmp_path / "s"):
        assert before.depth is after.depth or np.array_equal(before.depth, after.depth, equal_nan=True)


def test_a_rig_a_gap_and_a_new_size_come_back(tmp_path):
    def picture(index, size):
        rig = Rig.parallel(Camera(*size, 50, 51, 30, 20, (0.1, 0, 0, 0)), 0.12)
        right = None if index == 1 else grey(200 - index, size)
        return Picture(grey(20 * index, size), index / 10 + 9 * (index > 3), right, rig=rig, after_gap=index == 4)

    pictures = [picture(index, (64, 48) if index < 6 else (96, 72)) for index in range(9)]
    for before, after in there_and_back(pictures, tmp_path / "s"):
        assert before.right is after.right or abs(before.right.astype(int) - after.right).max() <= 3
    with Session(tmp_path / "s") as session:
        footage = Footage(session)
        assert [round(footage.picture(m).image.mean() / 20) for m in [*session][::-1]] == [8, 6, 4, 2, 0]
        footage.close()


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.ts", "mpeg2video"), ("a.avi", "mpeg4"), ("a.h264", "libx264")],
)
def test_playback_finds_every_frame_in_any_order(tmp_path, name, codec):
    path = write_video(tmp_path / name, [np.roll(NOISE[0, :48, :64], index, 1) for index in range(90)], codec=codec)
    with open_source(path) as source:
        frames = list(source)
    playback = Playback(reader_for(path, Settings()), steady=source.steady)
    for index in [*np.random.default_rng(2).permutation(90)[:25], 89, 0, 1, 0, 89, 88]:
        assert np.array_equal(playback.at(frames[index].time).image, frames[index].image), index
    playback.close()


def test_a_recording_that_starts_late_counts_from_its_own_start(tmp_path):
    with (
        motion_jpeg(lambda: (grey(10 * index) for index in range(25)), 0.03) as host,
        open_source(f"http://{host}/cam") as source,
    ):
        frames = iter(source)
        early = list(islice(frames, 3))
        with SessionWriter(tmp_path / "s", source) as writer:
            shown = early + list(islice(frames, 8))
            for frame in shown:
                writer.add(empty(frame))
    with Session(tmp_path / "s") as session:
        footage, first = Footage(session), session.moment_at(0)
        assert first.number <= 2 and first.time < 0.2
        for moment, frame in zip([*session][::-1], shown[::-1], strict=False):
            assert abs(footage.picture(moment).image.mean() - frame.image.mean()) < 3
        footage.close()


def test_downtime_is_stored_as_downtime_to_the_end(start, tmp_path):
    with motion_jpeg(lambda: [grey(90)] * 40, 0.03) as host:
        process = start("live", f"http://me:hunter2@{host}/cam", "--record", tmp_path)
        (folder,) = tmp_path.iterdir()

        def gaps():
            with Session(folder) as session:
                return session.gaps

        until(lambda: len(gaps()) > 1)
    until(lambda: gaps()[-1].end - gaps()[-1].start > 1.6)
    process.terminate()
    assert process.wait(PATIENCE_S) == 0 and "down for" in process.stdout.read()
    with Session(folder) as session:
        times = np.array([moment.time for moment in session])
        assert not any(((gap.start <= times) & (times < gap.end)).any() for gap in session.gaps)
        assert session.duration == session.gaps[-1].end > times[-1] + 1.5 and host in session.gaps[-1].reason
    assert not any(b"hunter2" in path.read_bytes() for path in folder.iterdir())


def opens(folder, tmp_path):
    """The times up to which its scenes and its pictures reach."""
    with Session(folder) as session, open_source(folder) as source:
        for format in ("csv", "video", "report"):
            export(session, format, tmp_path / format)
        return session.moment_at(1e9).time, list(source)[-1].time


@POSIX
def test_a_killed_recording_loses_at_most_two_seconds(start, tmp_path):
    with motion_jpeg(lambda: cycle([grey(90), grey(120)]), 0.04) as host:
        process = start("live", f"http://{host}/cam", "--record", tmp_path / "home", "--jsonl")
        while (reached := float(process.stdout.readline().split('"time":')[1].split(",")[0])) < 4.3:
            pass
        process.send_signal(signal.SIGKILL)
        process.wait()
    assert min(opens(next((tmp_path / "home").iterdir()), tmp_path)) > reached - 2


@pytest.fixture(params=["a full disk", "a limit on a file's size"])
def tight(request, tmp_path):
    """A folder that takes a few megabytes, and how to start a process for that."""
    (home := tmp_path / "home").mkdir()
    if request.param == "a full disk":
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3m", "none", home], capture_output=True).returncode:
            pytest.skip("needs the right to mount")
        yield home, {}
        subprocess.run(["umount", "-l", home], check=True)
    else:
        import resource

        yield home, {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20,) * 2)}


@POSIX
def test_a_full_disk_stops_the_recording_and_not_the_rest(tight, start, tmp_path, scenes):
    home, options = tight
    with motion_jpeg(lambda: cycle(NOISE), 0.04) as host:
        process = start("live", f"http://{host}/cam", "--record", home, **options)
        said = until(process.stderr.readline)
        assert "Error: The recording has stopped" in said and ("space" in said or "too large" in said or "full" in said)
        time.sleep(0.3)
        assert process.poll() is None
        process.terminate()
        assert process.wait(PATIENCE_S) == 1
    assert min(opens(next(home.iterdir()), tmp_path)) > 0.2


def test_a_session_is_analysed_as_a_source(clip, tmp_path):
    assert eyeline("live", clip, "--fov", 62, "--record", tmp_path / "taken").returncode == 0
    (folder,) = (tmp_path / "taken").iterdir()
    result = eyeline("analyze", folder, "--out", tmp_path / "again", "--video")
    assert "30 frames" in result.stdout and "persons 1 and 3 looked at each other" in result.stdout
    with Session(tmp_path / "again" / folder.name) as session, av.open(session.folder / "annotated.mp4") as video:
        assert session.moment_at(0).camera.fov_deg == pytest.approx(62) and len(list(video.decode())) == 30
    with pytest.raises(EyelineError, match="holds no pictures; its source is"):
        open_source(session.folder)


def test_a_session_with_no_scene_leaves_nothing(tmp_path):
    with open_source(DEMO) as source, SessionWriter(tmp_path / "s", source, video=True):
        assert (tmp_path / "s").exists()
    assert not list(tmp_path.iterdir())


def test_a_long_recording_goes_on_in_parts_and_only_a_cap_deletes(tmp_path, monkeypatch):
    def record(home, **limits):
        with motion_jpeg(lambda: cycle(NOISE), 0.02) as host, open_source(f"http://{host}/cam") as source:
            recorder, given = Recorder(source, Settings(session=limits), home), 0
            recorder.start()
            recorder.note("keep this", None)
            for frame in islice(source, 60):
                recorder.add(empty(frame))
                given += 1
            recorder.close(failed=False)
        assert not recorder.failed
        return given

    monkeypatch.setattr(recording, "CHECK_S", 0.1)
    given, frames = record(tmp_path / "all", hours=0.3 / 3600), 0
    for folder in (parts := list((tmp_path / "all").iterdir())):
        with Session(folder) as session:
            frames += session.frames
    assert len(parts) > 2 and frames == given
    (kept := tmp_path / "capped/cam-2020-01-01-000000").mkdir(parents=True)
    record(tmp_path / "capped", cap=0.002)
    with Session(sorted((tmp_path / "capped").iterdir())[1]) as first:
        assert first.notes and len(list((tmp_path / "capped").iterdir())) < 9
    assert kept.exists() and 0 < sum(path.stat().st_size for path in tmp_path.glob("capped/*/*")) < 4e6


def test_a_cap_spares_a_session_of_a_newer_format(tmp_path):
    old, newer, current = (scripted(tmp_path / f"demo-2020-01-0{day}-000000", "a:bb", "b:aa") for day in (1, 2, 3))
    (path := newer / "manifest.json").write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with open_source(DEMO) as source:
        assert list(pruned(tmp_path, source, 1, current)) == [old] and newer.exists()


def test_tracks_are_joined_as_soon_as_a_recording_stops(scenes, tmp_path):
    with open_source(DEMO) as source:
        recorder = Recorder(source, Settings(session={"participants": 3}), tmp_path)
        recorder.start()
        for scene, _ in zip(scenes[:5], source, strict=False):
            recorder.add(scene)
        source.exhausted = True
        recorder.stop()
        assert until(lambda: list(tmp_path.glob("*/edits.jsonl"))) and "3 people" in recorder.summary()


def test_the_settings_of_a_recording_serve_for_its_replay(tmp_path):
    settings = Settings(camera={"fov": 60}, stereo={"side_by_side": True, "baseline": 0.1})
    with open_source(DEMO, settings) as source, SessionWriter(tmp_path / "s", source, settings, video=True) as writer:
        writer.add(empty(first := next(iter(source))))
    with Session(tmp_path / "s") as session:
        export(session, "settings", tmp_path / "s.toml")
    with open_source(tmp_path / "s", load_settings(tmp_path / "s.toml")) as source:
        assert next(iter(source)).rig == first.rig


def test_rescore_knows_a_session_by_its_sources_titles(tmp_path, monkeypatch):
    monkeypatch.setattr(Source, "titles", ("0", "camera 0"))
    (config := tmp_path / "c.toml").write_text('[sources."0".attention]\nshortest_look = 1.5')
    folder = scripted(tmp_path / "s", "a:bb", "b:aa")
    assert eyeline("rescore", folder, "--config", config).returncode == 0
    with Session(folder) as session:
        assert session.settings.attention.shortest_look == 1.5
