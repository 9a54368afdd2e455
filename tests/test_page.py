import re
from http.client import HTTPConnection
from itertools import repeat
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from support import DEMO, PATIENCE_S, until
from support.streams import motion_jpeg

from eyeline.app.feed import Feed
from eyeline.app.server import Server
from eyeline.capture import open_source
from eyeline.config import EyelineError, Settings

TOKEN = "a-token-for-these-tests"
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


@pytest.fixture
def feed():
    with open_source(DEMO) as source:
        yield Feed(source)


@pytest.fixture
def server(feed):
    with Server([feed], Settings(page={"token": TOKEN})) as server:
        yield server


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        (f"/{TOKEN}/", {}, 200),
        (f"/{TOKEN}", {}, 302),
        (f"/{TOKEN}/feed/1", {"Host": "localhost:9000", "Origin": "http://localhost:9000", **HANDSHAKE}, 101),
        (f"/{TOKEN}/feed/2", HANDSHAKE, 404),
        (f"/{TOKEN}/server.py", {}, 404),
        ("/", {}, 403),
        ("/wrong-%C3%A9/feed/1", HANDSHAKE, 403),
        (f"/{TOKEN}/", {"Host": "localhost.example"}, 403),
        (f"/{TOKEN}/feed/1", {"Origin": "http://localhost:1", **HANDSHAKE}, 403),
    ],
)
def test_only_the_token_a_local_host_and_the_own_origin_get_in(server, path, headers, status):
    connection = HTTPConnection(urlsplit(server.url).netloc)
    connection.request("GET", path, headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_a_taken_port_is_named(server):
    port = urlsplit(server.url).port
    with pytest.raises(EyelineError, match=f"port {port}"), Server([], Settings(page={"port": port})):
        pass


def test_the_page_shows_a_scene_and_its_switches_work(scenes, feed, server, page):
    feed.name = "<img src=x onerror=throw(1)>"
    page.goto(server.url)
    expect(page.locator("#notice")).to_have_text("Waiting for the first frame")
    expect(page.locator("#sources")).to_have_text(feed.name)
    for scene in scenes[:30]:
        feed.add(scene)
    expect(page.locator("#count")).to_have_text("3 in view at 0:01")
    expect(page.locator("#people span")).to_have_text(["mutual look with 3", "looks at 1", "mutual look with 1"])

    def gold(canvas):
        count = """c => c.getContext("2d").getImageData(0, 0, c.width, c.height).data
            .filter((v, i, d) => i % 4 == 0 && v > 235 && d[i + 1] > 205 && d[i + 2] < 110).length"""
        return page.locator(canvas).evaluate(count)

    assert min(map(gold, ["#video", "#top", "#timeline"])) > 50
    page.get_by_role("button", name="looks").click()
    until(lambda: gold("#video") == 0)
    page.keyboard.press("5")
    until(lambda: gold("#video") > 50)


def test_the_page_follows_live_to_its_end(start, page):
    process = start("live", DEMO)
    page.goto(process.url)
    expect(page.locator("#fps")).to_contain_text(re.compile(r"\d"))
    expect(page.locator("#status")).to_have_text("Ended")
    expect(page.locator("#count")).to_have_text("4 in view at 0:11")
    assert process.wait(PATIENCE_S) == 0


def test_several_sources_share_a_page_and_one_may_fail(clip, start, page, tmp_path):
    with motion_jpeg(lambda: repeat(np.zeros((120, 160, 3), np.uint8)), 0.1) as host:
        process = start("live", f"http://{host}/cam", tmp_path / "missing.mp4", clip)
        page.goto(process.url)
        expect(page.locator("#wall span")).to_have_text([re.compile(r"cam · 0 in view · \d"), re.compile("· ended")])
        page.locator("#wall button").last.click()
        expect(page.locator("#count")).to_contain_text("3 in view")
        process.terminate()
        assert process.wait(PATIENCE_S) == 1
