"""Many files: on this machine's cores, and on a Dask cluster."""

import json
import re
import shutil
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest
from support import DEMO, PATIENCE_S, POSIX, eyeline, until

from eyeline.capture import open_source
from eyeline.config import EyelineError, Settings
from eyeline.session import Session, SessionWriter
from eyeline.session.resuming import Earlier, earlier, key_of


def results(text):
    return dict(re.findall(r"^(\S+) +(done before|done|stopped|failed) ", text, re.M))


def measured(folder):
    with Session(folder) as session:
        return session.manifest.complete and [moment.people for moment in session]


@pytest.fixture
def videos(clip, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    for name in ("g2.mp4", "g10.MOV"):
        shutil.copy(clip, folder / name)
    (folder / "bad.mp4").write_text("no video")
    (folder / "notes.txt").touch()
    (folder / "thumbnail.jpg").touch()
    return folder


@POSIX
def test_a_folder_goes_past_a_bad_file_and_resumes(videos, start, tmp_path):
    shutil.copy(DEMO, videos / "long.mp4")
    command = "analyze", videos, "--out", (out := tmp_path / "out"), "--set", "run.cores=2"
    process = start(*command)
    until(lambda: (out / "g2/episodes.json").exists() or (out / "g10/episodes.json").exists())
    process.terminate()
    first = results(process.communicate(timeout=PATIENCE_S)[0])
    assert process.returncode == 143 and first["long"] == "stopped" and "done" in first.values()
    again = eyeline(*command)
    expected = {name: "done before" if first.get(name) == "done" else "done" for name in ("g2", "g10", "long")}
    assert again.returncode == 1 and results(again.stdout) == expected | {"bad": "failed"}
    assert measured(out / "g2") == measured(out / "g10") and len(measured(out / "long")) == 240


def test_the_key_of_a_task_follows_what_its_files_hold(tmp_path):
    def key():
        return key_of(Settings(camera={"calibration": tmp_path / "lens"}), [tmp_path / "frames"])

    (tmp_path / "frames").mkdir()
    keys = set()
    for name, text in [("lens", "400"), ("lens", "800"), ("frames/1.png", "x"), ("frames/.hidden", "x")]:
        (tmp_path / name).write_text(text)
        keys.add(key())
    assert len(keys) == 3


def test_the_table_holds_no_password(tmp_path):
    result = eyeline("analyze", "ftp://me:hunter2@host", tmp_path / "none.mp4", "--out", tmp_path)
    assert result.stdout.count("failed") == 2 and "hunter2" not in result.stdout + result.stderr


def test_only_an_abandoned_untouched_session_is_started_again(scenes, clip, tmp_path):
    folder, settings = tmp_path / "s", "a key"
    with open_source(DEMO) as source, SessionWriter(folder, source) as writer:
        writer.add(scenes[0])
        with pytest.raises(EyelineError, match="in use"):
            earlier(folder, DEMO, settings)
    assert earlier(folder, DEMO, settings) is Earlier.ABANDONED
    with pytest.raises(EyelineError, match="another source"):
        earlier(folder, clip, settings)
    with Session(folder) as session:
        session.edit("note", time=0)
    with pytest.raises(EyelineError, match="with edits"):
        earlier(folder, DEMO, settings)


@POSIX
def test_a_stop_during_the_video_leaves_no_half_and_the_next_run_ends_it(start, tmp_path):
    command, folder = ("analyze", DEMO, "--out", tmp_path, "--video"), tmp_path / "demo"
    process = start(*command)
    until(lambda: list(folder.glob("*annotated*")))
    process.terminate()
    assert "Traceback" not in process.communicate(timeout=PATIENCE_S)[1] and process.returncode == 143
    assert not list(folder.glob("*annotated*")) and measured(folder)
    assert eyeline(*command).returncode == 0 and (folder / "annotated.mp4").exists()


@pytest.fixture
def cluster(videos, tmp_path):
    """A scheduler's `address`, its `processes`, and `worker`, which adds one."""
    dask, file = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard", "--scheduler-file", file]
    processes = []

    def launch(*arguments):
        processes.append(subprocess.Popen([*dask, *arguments, *common], cwd=videos, stderr=subprocess.DEVNULL))

    try:
        launch("scheduler", "--port", "0")
        address = json.loads(until(lambda: file.exists() and file.read_text()))["address"]
        worker = partial(launch, "worker", "--no-nanny", "--nthreads", "1")
        yield SimpleNamespace(address=address, processes=processes, worker=worker)
    finally:
        for each in processes:
            each.kill()
            each.wait()


@POSIX
def test_a_cluster_finishes_though_a_worker_is_killed(videos, cluster, start, tmp_path):
    (videos / "bad.mp4").unlink()
    (videos / "g10.MOV").unlink()
    for name in ("a.mp4", "b.mp4"):
        shutil.copy(videos / "g2.mp4", videos / name)
    cluster.worker()
    process = start("analyze", "videos", "--out", "out", "--scheduler", cluster.address, cwd=tmp_path)
    cluster.worker()
    begun = until(lambda: next(tmp_path.glob("out/*/manifest.json"), None)).parent
    cluster.processes[1].kill()
    assert not measured(begun)
    assert results(process.communicate(timeout=PATIENCE_S)[0]) == dict.fromkeys(("a", "b", "g2"), "done")
    assert measured(tmp_path / "out/a") == measured(tmp_path / "out/b") == measured(tmp_path / "out/g2") is not False


@POSIX
def test_a_scheduler_that_dies_fails_the_work_that_is_left(videos, cluster, start, tmp_path):
    cluster.worker()
    process = start("analyze", videos, "--out", tmp_path / "out", "--scheduler", cluster.address)
    begun = until(lambda: next(tmp_path.glob("out/*/manifest.json"), None)).parent
    cluster.processes[0].kill()
    table, said = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 1 and results(table)[begun.name] == "failed" and "Traceback" not in said
