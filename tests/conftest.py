import re
import shutil
import signal
import subprocess
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright
from support import COMMAND, DEMO, NO_SCREEN, PATIENCE_S, require, write_video

from eyeline.app.demo import DEMO_FOV_DEG
from eyeline.capture import open_source
from eyeline.config import Settings
from eyeline.pipeline import Pipeline

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=1000 * PATIENCE_S / 4)
settings.register_profile("seeded", deadline=None, derandomize=True)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def pymaxflow():
    require(find_spec("maxflow"), "PyMaxflow, which needs a C++ compiler")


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


@pytest.fixture(scope="session")
def stage(scenes):
    """Draws people of the last scene, given as (id, x, y, zoom), on an empty floor."""
    last = scenes[-1]

    def stage(*actors, size=(640, 360)):
        image = cv2.resize(last.image[:, 430:500], size)
        for person, x, y, zoom in actors:
            left, top, width, _ = last.people[person - 1].box
            warp = np.array([[zoom, 0, x - zoom * (left + width / 2)], [0, zoom, y - zoom * top]])
            own = cv2.warpAffine((last.mask == person).view(np.uint8), warp, size)
            cv2.copyTo(cv2.warpAffine(last.image, warp, size), own, image)
        return image

    return stage


@pytest.fixture
def page():
    require(chromium := shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


@pytest.fixture
def start():
    """Starts a command and waits for its page, whose address becomes `url`."""
    started = []

    def start(*arguments, environment=(), **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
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
