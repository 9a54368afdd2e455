"""What other programs get from a running source."""

import json
import os
import subprocess
import sys
from itertools import cycle, islice
from urllib.request import urlopen

import cv2
import pytest
from support import PATIENCE_S, POSIX, until
from support.streams import motion_jpeg

from eyeline.app import lines
from eyeline.app.lines import Lines

LOOPBACK = (
    "[multicast]\nResolveScope = machine\nListenAddress = 127.0.0.1\n[ports]\nIPv6 = disable\n[log]\nlevel = -2\n"
)
LISTENER = """
import json, pylsl, time
inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Eyeline cam", timeout=60)[0])
events = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Eyeline cam events", timeout=60)[0])
events.open_stream()
sample, stamp = next(found for found in iter(inlet.pull_sample, None) if found[0][1])
age = pylsl.local_clock() - stamp
print(json.dumps([dict(zip(inlet.info().get_channel_labels(), sample)), age, json.loads(events.pull_sample()[0][0])]))
"""


@pytest.fixture
def camera(scenes):
    """Three people for two seconds, then it hangs up."""
    picture = cv2.resize(scenes[0].image, (640, 360), interpolation=cv2.INTER_AREA)
    with motion_jpeg(lambda: islice(cycle([picture]), 40), 0.05) as host:
        yield f"http://{host}/cam"


def test_the_server_streams_scenes_episodes_and_downtime(camera, start):
    seen = {}
    with urlopen(start("live", camera, "--fov", 62).url + "stream", timeout=PATIENCE_S) as stream:
        for message in map(json.loads, stream):
            seen[message["type"], message.get("kind")] = message
            if {("scene", None), ("episode", "mutual"), ("down", None)} <= seen.keys():
                break
    scene, mutual = seen["scene", None], seen["episode", "mutual"]
    assert (mutual["source"], mutual["person"], mutual["target"]) == (1, 1, 3)
    assert mutual["captured"] - mutual["start"] == pytest.approx(scene["captured"] - scene["time"], abs=1)


def test_a_slow_reader_loses_scenes_and_no_episode(scenes, monkeypatch):
    monkeypatch.setattr(lines, "MOST_SCENES", 3)
    with (hub := Lines()).reading(lambda: None) as backlog:
        hub.event({"type": "episode"})
        for scene in scenes[:10]:
            hub.scene({}, scene)
        found = [json.loads(line) for line in backlog.take().splitlines()]
    assert found[:2] == [{"type": "skipped", "count": 7}, {"type": "episode"}]
    assert [message["frame"] for message in found[2:]] == [8, 9, 10]


@POSIX
def test_a_reader_who_stalls_holds_up_neither_tracking_nor_the_end(camera, start):
    process = start("live", camera, "--jsonl")
    with urlopen(process.url + "stream", timeout=PATIENCE_S) as stream:
        assert len(stream.read(150_000)) == 150_000  # Twice what a pipe holds.
    process.terminate()
    assert until(lambda: process.poll() is not None) and process.returncode == 0


def test_lab_streaming_layer(camera, start, tmp_path):
    (tmp_path / "lsl.cfg").write_text(LOOPBACK)
    local = {"LSLAPICFG": str(tmp_path / "lsl.cfg")}
    start("live", camera, "--fov", 62, "--lsl", environment=local)
    output = subprocess.check_output([sys.executable, "-c", LISTENER], env=os.environ | local, timeout=PATIENCE_S)
    person, age, event = json.loads(output)
    assert (person["person"], person["target"]) == (1, 3) and 2 < person["z"] < 5 and 0 < age < PATIENCE_S
    assert event["type"] in ("episode", "down")
