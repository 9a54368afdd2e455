import json
import re
import shutil
import signal
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest
from support import DEMO, NO_SCREEN, PATIENCE_S, POSIX, ROOT, eyeline, until

from eyeline.app.stored import FORMAT_NAMES
from eyeline.session import Session
from eyeline.session.export import FORMATS


def test_the_demo_leaves_a_session_and_a_video(scenes, tmp_path):
    (tmp_path / "eyeline-demo").mkdir()
    command = [sys.executable, ROOT / "run.py", "demo"]
    result = subprocess.run(command, cwd=tmp_path, env=NO_SCREEN, capture_output=True, text=True)
    assert result.returncode == 0 and "persons 1 and 3 looked at each other" in result.stdout
    with Session(tmp_path / "eyeline-demo-2") as session, av.open(session.folder / "annotated.mp4") as video:
        assert [moment.people for moment in session] == [scene.people for scene in scenes]
        assert [frame.time for frame in video.decode()] == pytest.approx([scene.time for scene in scenes])


def test_the_launcher_names_a_missing_python_and_makes_nothing(tmp_path):
    (tmp_path / ".python-version").write_text("3.99\n")
    result = subprocess.run([sys.executable, shutil.copy(ROOT / "run.py", tmp_path)], capture_output=True, text=True)
    assert result.returncode == 1 and "need Python 3.99" in result.stderr and not (tmp_path / ".venv").exists()


def test_analyze_goes_past_a_bad_file_and_never_overwrites(clip, tmp_path):
    result = eyeline("analyze", tmp_path / "missing.mp4", clip, "--out", tmp_path, "--fov", 62)
    assert result.returncode == 1 and "missing.mp4" in result.stderr and "30/30" in result.stderr
    assert re.search(r"missing.mp4 +failed.*\ntalk é +done +30 +1.2 +3 +3\n", result.stdout)
    assert [path.name for path in tmp_path.iterdir()] == ["talk é"]
    assert "never overwritten" in eyeline("analyze", clip, "--out", tmp_path).stderr
    result = eyeline("export", tmp_path / "talk é", "--format", "events", "--out", tmp_path / "events.csv")
    assert (result.returncode, result.stderr) == (0, "") and "mutual,1,3," in (tmp_path / "events.csv").read_text()


def test_analyze_refuses_two_sources_of_one_name(clip, tmp_path):
    result = eyeline("analyze", clip, shutil.copy(clip, tmp_path), "--out", tmp_path / "out")
    assert result.returncode == 1 and "would share" in result.stderr and not (tmp_path / "out").exists()


@POSIX
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_analysis_leaves_a_session_that_opens(start, tmp_path, ending):
    def stored():
        with Session(tmp_path / "demo") as session:
            return session.manifest.complete, [moment.number for moment in session]

    process, number = (
        start("analyze", DEMO, "--out", tmp_path, "--set", "detection.interval=0"),
        signal.Signals[ending],
    )
    until(lambda: (tmp_path / "demo/manifest.json").exists() and stored()[1])
    process.send_signal(number)
    assert process.wait(PATIENCE_S) == (-number if ending == "SIGKILL" else 128 + number)
    complete, numbers = stored()
    assert not complete and numbers == list(range(1, len(numbers) + 1)) != []


def test_live_prints_json_lines_for_each_source_and_records(clip, tmp_path):
    result = eyeline("live", clip, clip, "--jsonl", "--record", tmp_path)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0 and len(list(tmp_path.iterdir())) == 2
    for source in (1, 2):
        last = [line for line in lines if (line["type"], line["source"]) == ("scene", source)][-1]
        assert (last["frame"], last["time"], len(last["people"])) == (30, pytest.approx(29 / 25), 3)


def test_live_ends_quietly_when_its_reader_does(start):
    process = start("live", DEMO, "--jsonl")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(PATIENCE_S), process.stderr.read()) == (0, "")


def test_a_failing_output_ends_live_with_its_cause(clip, tmp_path):
    (tmp_path / "file").touch()
    result = eyeline("live", clip, "--record", tmp_path / "file")
    assert result.returncode == 1 and result.stderr.splitlines()[-1].startswith("Error: cannot write the session")


def test_segment(scenes, tmp_path):
    cv2.imwrite(str(tmp_path / "group.1.png"), scenes[0].image)
    assert eyeline("segment", tmp_path / "group.1.png", "--out", tmp_path / "out", "--fov", 62).returncode == 0
    people = json.loads((tmp_path / "out/group.1.json").read_text())["people"]
    assert [(person["id"], person["target"]) for person in people] == [(1, 3), (2, 1), (3, 1)]
    assert np.array_equal(cv2.imread(str(tmp_path / "out/group.1.png"), cv2.IMREAD_UNCHANGED), scenes[0].mask)
    assert cv2.imread(str(tmp_path / "out/group.1.overlay.jpg")).shape == scenes[0].image.shape
    assert "would overwrite" in eyeline("segment", tmp_path / "group.1.png", "--out", tmp_path).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["live", "--set", "head.hight=0.2"], "did you mean head.height"),
        (["live", "--fov", "400"], "camera.fov cannot be 400"),
        (["live", "--config", "none.toml"], "none.toml"),
        (["export", ".", "--out", "a.csv"], "not a session"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, message):
    result = eyeline(*arguments, cwd=tmp_path)
    assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")
def test_an_analysis_keeps_no_telemetry_and_starts_no_process(clip, tmp_path):
    (home := tmp_path / "home").mkdir()
    script = "from eyeline.app.cli import main\ntry: main()\n"
    script += "finally: print(open('/proc/thread-self/children').read().split())"
    command = [sys.executable, "-c", script, "analyze", clip, "--out", tmp_path]
    assert subprocess.check_output(command, env={"HOME": home}, cwd=tmp_path, text=True).endswith("\n[]\n")
    assert not list(home.iterdir())


def test_devices_always_answers():
    result = eyeline("devices")
    assert result.returncode == 0 and re.match(r"No camera found|\d+  ", result.stdout)


def test_the_readmes_example_runs(clip, tmp_path):
    shutil.copy(clip, tmp_path / "talk.mp4")
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    assert len(subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path).splitlines()) == 90


def test_the_manuals_examples_run(clip, tmp_path):
    shutil.copy(clip, tmp_path / "talk.mp4")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    assert "mutual 1 3" in subprocess.check_output([sys.executable, "-c", "".join(examples)], cwd=tmp_path, text=True)
    assert (tmp_path / "talk.csv").exists()


def test_the_help_names_every_export_format():
    assert re.findall(r"\w+", FORMAT_NAMES.replace("(the default)", "")) == list(FORMATS)
