"""The research job in a real browser, from the record button to the report."""

import csv
import json
import re
import zipfile
from itertools import cycle

import cv2
import numpy as np
from playwright.sync_api import expect
from support import PATIENCE_S, dummies, eyeline, until
from support.sessions import AWKWARD, looks, scripted
from support.streams import motion_jpeg

from eyeline.config import load_settings
from eyeline.session import Session

FORMULA, TAG, FOREIGN = AWKWARD


def fill(page, key, **fields):
    """Opens a dialog by its key, fills it in, and presses Enter."""
    if key:
        page.keyboard.press(key)
    for label, value in fields.items():
        field = page.get_by_role("dialog").get_by_label(label)
        if field.evaluate("f => f.matches('select')"):
            field.select_option(label=value)
        else:
            field.clear()
            field.press_sequentially(str(value))
    field.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)


def spot(page, x, y):
    """Where shares of the picture are on the page."""
    box, (width, height) = (
        page.locator("#video").bounding_box(),
        page.locator("#video").evaluate("v => [v.width, v.height]"),
    )
    zoom = min(box["width"] / width, box["height"] / height)
    return box["x"] + box["width"] / 2 + (x - 0.5) * width * zoom, box["y"] + box["height"] / 2 + (
        y - 0.5
    ) * height * zoom


def drag(page, tool, x, y, width, height):
    page.keyboard.press("t")
    page.get_by_role("button", name=tool).click()
    expect(page.locator("dialog")).to_have_count(0)
    page.mouse.move(*spot(page, x, y))
    page.mouse.down()
    page.mouse.move(*spot(page, x + width, y + height), steps=2)
    page.mouse.up()


def downloaded(page, press):
    with page.expect_download() as download:
        press()
    return download.value.path()


def test_record_review_rename_merge_export_and_report(scenes, start, page, tmp_path):
    pictures = [cv2.resize(scene.image, (640, 360), interpolation=cv2.INTER_AREA) for scene in scenes[:20]]
    (config := tmp_path / "room.toml").write_text("# Our room\n[camera]\nfov = 62\n")
    with motion_jpeg(lambda: cycle(pictures + pictures[::-1]), 0.06) as host:
        live = start("live", f"http://{host}/cam", "--config", config, cwd=tmp_path)
        page.goto(live.url)
        expect(page.locator("#count")).to_contain_text("3 in view")
        page.get_by_role("button", name="Record").click()
        expect(page.locator("#recording")).to_contain_text("Recording")
        drag(page, "Draw a target", 0.8, 0.1, 0.15, 0.2)
        fill(page, None, Name=TAG)
        fill(page, "n", Text="<i>begin</i>")
        expect(page.locator("#recording")).to_contain_text(re.compile(r"0:(0[3-9]|[1-5])"))
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("#toast")).to_contain_text("Saved in eyeline-sessions")
        live.terminate()
        assert live.wait(PATIENCE_S) == 0
    (target,) = load_settings(config).targets
    assert config.read_text().startswith("# Our room") and np.allclose(target.area, (0.8, 0.1, 0.15, 0.2), atol=0.005)

    (folder,) = (tmp_path / "eyeline-sessions").iterdir()
    page.goto(start("review", folder).url)
    expect(page.locator("#status")).to_have_text("Review")
    expect(page.locator("#notice")).to_be_empty()
    fill(page, "r", Name=FORMULA)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    fill(page, "r", Name=FOREIGN)
    expect(page.locator("#people b")).to_have_text([FORMULA, "2", FOREIGN])
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator("#time")).to_contain_text("0:01.00")
    page.wait_for_timeout(100)
    page.keyboard.press("s")
    expect(page.locator("#people b")).to_have_text([FORMULA, "2", "4"])
    page.get_by_label("Person", exact=True).select_option(label="Person 4")
    fill(page, "g", **{"Is the same person as": f"{FOREIGN} (3)"})
    expect(page.locator("#people b")).to_have_text([FORMULA, "2", FOREIGN])
    page.keyboard.press("Control+z")
    expect(page.locator("#person option")).to_have_count(4)
    page.keyboard.press("Control+Shift+z")
    expect(page.locator("#person option")).to_have_count(3)

    events = downloaded(page, lambda: fill(page, "o", Format="Episodes (CSV)"))
    rows = list(csv.DictReader(events.read_text("utf-8").splitlines()))
    assert {(row["name"], row["target_name"]) for row in rows if row["kind"] == "mutual"} == {("'=1+1", FOREIGN)}
    page.set_content(downloaded(page, page.get_by_role("button", name="Report").click).read_text("utf-8"))
    expect(page.locator("#mutual tbody th")).to_have_text(f"{FORMULA} and {FOREIGN}")
    expect(page.locator("#dwell tbody th").first).to_have_text(TAG)
    expect(page.locator("#notes td")).to_have_text("<i>begin</i>")


def test_playing_and_mending_from_the_keyboard(start, page, tmp_path):
    folder = scripted(tmp_path / "s", "a:.....bbbbbssssssssss", "b:aaaaaaaaaa          ", "b:          aaaaa.....")
    (folder / "manifest.json").write_text((folder / "manifest.json").read_text().replace("demo.mp4", "gone.mp4"))
    page.goto(start("review", folder).url)
    expect(page.locator("#notice")).to_contain_text("--source")
    expect(page.locator("#status")).to_have_text("Review")
    for keys, frame in [(["ArrowRight"] * 3, 4), (["ArrowLeft"], 3), (["Space"], 20), (["Home"], 1), (["]"], 6)]:
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#time")).to_contain_text(re.compile(f"frame {frame}$"))
        expect(page.locator("#play")).to_have_text("Play")
    fill(page, "e", **{"Looks at": "camera", "From": 0.3})
    fill(page, "p", **{"How many": 2})
    page.keyboard.press("t")
    page.get_by_role("button", name="Place one").click()
    fill(page, None, Name="spot", **{"x, right": -1.5, "y, down": -2, "z, forward": 4})
    page.keyboard.press("r")
    page.get_by_role("textbox").fill("Spot")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("is taken")
    page.keyboard.press("Escape")
    with Session(folder) as session:
        assert looks(session) == [(1, "camera", 3, 10), (1, "spot", 10, 20), (2, 1, 0, 15)]
    fill(page, "c", **{"Shortest look": 1.2})
    drag(page, "region to ignore", 0.5, 0.1, 0.45, 0.85)
    expect(page.locator("#person option")).to_have_count(1)


def test_a_click_in_depth_gives_masks_that_export_as_a_data_set(start, page, tmp_path):
    (source := tmp_path / "room").mkdir()
    truths = [dummies.room([(0.05 * index, 3)], seed=index) for index in range(3)]
    for kind in ("rgb", "depth"):
        (source / f"{kind}.txt").write_text("".join(f"{index / 10} {kind}{index}.png\n" for index in range(3)))
    for index, (depth, _) in enumerate(truths):
        cv2.imwrite(str(source / f"rgb{index}.png"), np.full((480, 640, 3), 90, np.uint8))
        cv2.imwrite(str(source / f"depth{index}.png"), (5000 * depth).astype(np.uint16))
    assert eyeline("analyze", source, "--fov", 62, "--out", tmp_path / "out").returncode == 0
    page.goto(start("review", tmp_path / "out/room").url)
    expect(page.locator("#status")).to_have_text("Review")
    page.get_by_role("button", name="Mask from depth").click()
    page.mouse.click(*spot(page, *np.divide(dummies.click(0, 1.2, 3)[:2], (640, 480))))
    expect(page.locator("#accept")).to_be_enabled()
    page.keyboard.press("l")
    expect(page.locator("#toast")).to_contain_text("last frame")
    page.get_by_role("button", name="Accept 3 frames").click()
    until(lambda: page.locator("#undo").inner_text() == "Undo masks")
    with zipfile.ZipFile(downloaded(page, lambda: fill(page, "o", Format="Accepted masks, as a data set"))) as files:
        assert len(json.loads(files.read("annotations.json"))["annotations"]) == 3
        for number, (depth, truth) in enumerate(truths, 1):
            mask, stored = (
                cv2.imdecode(np.frombuffer(files.read(f"{part}/{number:06}.png"), np.uint8), -1)
                for part in ("masks", "depth")
            )
            assert (mask & truth).sum() > 0.85 * (mask | truth).sum() and abs(stored - 1000 * depth).max() < 1
