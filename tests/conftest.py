import re
import subprocess

import cv2
import pytest
from hypothesis import settings
from support import COMMAND, DEMO, NO_SCREEN, write_video

from eyeline.app.live import DEMO_FOV_DEG
from eyeline.capture import open_source
from eyeline.config import Settings
from eyeline.pipeline import Pipeline

settings.register_profile("seeded", deadline=None, derandomize=True)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scenes():
    """The demo clip through the pipeline."""
    with open_source(DEMO, Settings(camera={"fov": DEMO_FOV_DEG})) as source:
        return list(Pipeline().run(source))


@pytest.fixture(scope="session")
def clip(scenes, tmp_path_factory):
    """The demo's first 1.2 s, in which persons 1 and 3 look at each other."""
    images = [cv2.resize(scene.image, (640, 360), interpolation=cv2.INTER_AREA) for scene in scenes[:30]]
    return write_video(tmp_path_factory.mktemp("media") / "talk é.mp4", images)


@pytest.fixture
def start():
    """Starts a command and waits for its page, whose address becomes `url`."""
    started = []

    def start(*arguments, environment=()):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(
            process := subprocess.Popen([*COMMAND, *map(str, arguments)], env=NO_SCREEN | dict(environment), **pipes)
        )
        said = ""
        while arguments[0] != "analyze" and not (found := re.search(r"is at (http://\S+)", said)):
            said += (line := process.stderr.readline())
            assert line, said
        process.url = None if arguments[0] == "analyze" else found[1]
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()
