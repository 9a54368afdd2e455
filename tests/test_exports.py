import csv
import json
import shutil
from dataclasses import replace
from fractions import Fraction
from html.parser import HTMLParser

import av
import cv2
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as rle
from pycocotools.coco import COCO
from speach import elan
from support import DEMO, eyeline
from support.sessions import AWKWARD, scripted

from eyeline.capture import open_source
from eyeline.config import EyelineError, Settings, load_settings
from eyeline.pipeline import Segment, draw
from eyeline.session import Session, SessionWriter, export
from eyeline.session.masks import _shapes

FORMULA, TAG, FOREIGN = AWKWARD
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


@pytest.fixture
def session(tmp_path):
    folder = scripted(tmp_path / "s", "a:bbbbbbbbbbssssss", "b:aaaaa           ", "b:     aaaaa...???", gap_at=13)
    with Session(folder) as session:
        session.edit("merge", person=3, other=2)
        session.edit("name", person=1, name=FORMULA)
        session.edit("name", person=2, name=FOREIGN)
        session.edit("settings", values={"targets": [{"name": TAG, "position": (-1.5, -2, 4)}]})
        session.edit("note", time=0.2, text="=cmd|<script>")
        session.edit("note", time=0.4)
        yield session


@pytest.fixture
def exported(session, tmp_path):
    def exported(format, name="out"):
        export(session, format, tmp_path / name)
        return tmp_path / name

    return exported


def table(path, *columns):
    return [tuple(row[name] for name in columns) for row in csv.DictReader(path.read_text("utf-8").splitlines())]


def test_tables_have_the_edits_and_no_formula(exported):
    assert table(exported("csv"), "frame", "person", "name", "target", "target_name")[10:12] == [
        ("6", "1", "'=1+1", "2", FOREIGN),
        ("6", "2", FOREIGN, "1", "'=1+1"),
    ]
    assert ("look", "1", TAG, "6.3", "6.6") in table(exported("events"), "kind", "person", "target", "start", "end")
    sums = table(exported("totals"), "kind", "person", "target", "count", "seconds", "seen", "sure")
    assert {("look", "1", TAG, "2", "0.6", "1.6", "1.6"), ("look", "2", TAG, "0", "0.0", "1.6", "1.3")} < set(sums)
    assert table(exported("notes"), "kind", "start", "end", "text") == [
        ("note", "0.2", "0.2", "'=cmd|<script>"),
        ("marker", "0.4", "0.4", ""),
        ("down", "1.3", "6.3", ""),
    ]
    assert set(np.loadtxt(exported("mot"), delimiter=",")[:, 1]) == {1, 2}


def test_several_sessions_give_one_table(session, tmp_path):
    other = shutil.copytree(session.folder, tmp_path / "t")
    assert eyeline("export", session.folder, other, "--format", "events", "--out", tmp_path / "all.csv").returncode == 0
    rows = table(tmp_path / "all.csv", "session", "kind")
    assert rows.count(("s", "mutual")) == rows.count(("t", "mutual")) == 1 and len(rows) == 2 * len(session.episodes())


def test_elan(exported, session):
    document = elan.read_eaf(exported("elan", "out.eaf"))
    tiers = {tier.ID: [(a.from_ts.sec, a.to_ts.sec, a.text) for a in tier] for tier in document}
    assert tiers == {
        "look: =1+1": [(0, 1, FOREIGN), (1, 1.3, TAG), (6.3, 6.6, TAG)],
        f"look: {FOREIGN}": [(0, 1, FORMULA)],
        f"mutual: =1+1 & {FOREIGN}": [(0, 1, "mutual")],
        "notes": [(0.2, 0.4, "=cmd|<script>"), (0.4, 0.9, "marker")],
        "downtime": [(1.3, 6.3, "down")],
    }
    assert document.media_url.endswith("/demo.mp4") and document.mime_type == "video/mp4"
    assert (session.folder.parent / document.relative_media_url).samefile(session.manifest.path)


def test_boris(exported):
    sheet = openpyxl.load_workbook(exported("boris", "out.xlsx")).worksheets[0]
    header, *rows = sheet.values
    assert header == ("Time", "Subject", "Code", "Modifier", "Comment")
    assert [row[0] for row in rows if row[1:4] == (FORMULA, "look", TAG)] == [1, 1.3, 6.3, 6.6]
    assert [row[0] for row in rows if row[1:4] == (FOREIGN, "mutual", FORMULA)] == [0, 1]
    assert [row[0] for row in rows] == sorted(row[0] for row in rows)
    assert {cell.data_type for row in sheet for cell in row} == {"n", "s"}


def test_coco(exported, session):
    coco = COCO(exported("coco"))
    for moment in session:
        found = {note["track_id"]: coco.annToMask(note) for note in coco.imgToAnns[moment.number]}
        assert (sum(person * mask for person, mask in found.items()) == session.mask(moment)).all() and len(found) == 2


@given(arrays(np.int32, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 2)))
def test_runs_boxes_and_areas_are_cocos(mask):
    for person, shape in _shapes(mask):
        theirs = rle.frPyObjects(shape["segmentation"], *mask.shape)
        assert theirs == rle.encode(np.asfortranarray(mask == person, np.uint8))
        assert (shape["bbox"], shape["area"]) == (rle.toBbox(theirs).tolist(), rle.area(theirs))


def test_a_suits_segments_are_stored_and_exported(scenes, tmp_path):
    wearer = replace(scenes[0].people[0], segments=(Segment("torso", 1.5, 2, 3, 4, 5, 6, 70),))
    with open_source(DEMO) as source, SessionWriter(tmp_path / "s", source) as writer:
        writer.add(replace(scenes[0], people=(wearer, *scenes[0].people[1:])))
    with Session(tmp_path / "s") as session:
        export(session, "segments", tmp_path / "out")
        assert session.moment_at(0).people[0] == wearer
    assert table(tmp_path / "out", "person", "segment", "x", "end_y", "area") == [("1", "torso", "1.5", "6", "70")]


def test_settings_are_for_other_runs(exported, session):
    assert load_settings(exported("settings")).targets == session.settings.targets


def read_page(path):
    """Its tags, its links, and each section's text."""
    tags, links, texts, parser = set(), [], {None: []}, HTMLParser()

    def opened(tag, attributes):
        tags.add(tag)
        links.extend(value for name, value in attributes if name in ("src", "href"))
        texts.update({dict(attributes)["id"]: []} if tag == "section" else {})

    parser.handle_starttag, parser.handle_data = opened, lambda text: [*texts.values()][-1].extend(text.split())
    parser.feed(path.read_text("utf-8"))
    return tags, links, {section: " ".join(words) for section, words in texts.items()}


def test_the_report(session):
    assert eyeline("report", session.folder).returncode == 0
    tags, links, text = read_page(session.folder / "report.html")
    assert not links and "script" not in tags and "down for 5.0 s" in text[None]
    assert f"=1+1 1.6 s 100% 100% {FOREIGN} 1.6 s 100% 81%" in text["people"]
    assert f"=1+1 and {FOREIGN} 1 1.0 s" in text["mutual"] and "<b> 1 2 0.6 s 0.3 s" in text["dwell"]
    assert FOREIGN in text["timeline"] and FOREIGN in text["plan"] and "hours" not in text


def test_a_long_session_is_reported_by_the_hour(tmp_path):
    with Session(scripted(tmp_path / "s", "a:.sssssss..", fps=1 / 600)) as session:
        session.edit("settings", values={"targets": [{"name": "wall", "position": (-1.5, -2, 4)}]})
        export(session, "report", tmp_path / "r.html")
    assert (
        "hour 1 1 \u2013 50.0 min 1\u00d7 0.0 s 0\u00d7 hour 2 1 \u2013 20.0 min 0\u00d7"
        in read_page(tmp_path / "r.html")[2]["hours"]
    )


def test_the_overlay_has_letters_for_any_name(scenes):
    drawn = [
        draw(scenes[0], ["labels"], names={1: name}).tobytes()
        for name in ("Café 北京", "Café 上海", "Cafe 北京", "Café ??")
    ]
    assert len(set(drawn)) == 4


def test_numbers_only_stores_no_picture(scenes, clip, tmp_path):
    quiet = Settings(session={"pictures": False})
    with open_source(clip) as source, SessionWriter(tmp_path / "s", source, quiet, video=True) as writer:
        for _, scene in zip(source, scenes, strict=False):
            writer.add(scene)
    with Session(tmp_path / "s") as session:
        assert (
            session.episodes()
            and not session.store.query("SELECT * FROM masks")
            and not list(session.folder.glob("*.mp4"))
        )
        with pytest.raises(EyelineError, match="numbers only"):
            export(session, "coco", tmp_path / "out.json")


@pytest.fixture(scope="module")
def sounding(scenes, tmp_path_factory):
    """A session of a video that starts at 2 s and has uneven times, with a beep 0.6 s into it."""
    home, times = tmp_path_factory.mktemp("sound"), np.cumsum([2, *[0.04, 0.1] * 8])
    with av.open(home / "talk.mkv", "w") as container:
        video, sound = (
            container.add_stream("libx264", 25, width=960, height=540),
            container.add_stream("pcm_s16le", 16000, layout="mono"),
        )
        video.time_base = video.cctx.time_base = Fraction(1, 1000)
        beat = np.arange(40000) / 16000 + 1
        wave = (9000 * np.sin(3000 * beat) * (abs(beat - 2.65) < 0.05)).astype(np.int16)
        for first in range(0, len(wave), 1000):
            frame = av.AudioFrame.from_ndarray(wave[None, first : first + 1000], "s16", "mono")
            frame.sample_rate, frame.pts, frame.time_base = 16000, 16000 + first, Fraction(1, 16000)
            container.mux(sound.encode(frame))
        for time, scene in zip(times, scenes, strict=False):
            frame = av.VideoFrame.from_ndarray(cv2.resize(scene.image, (960, 540)), "bgr24")
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    assert eyeline("analyze", home / "talk.mkv", "--out", home / "sessions").returncode == 0
    return home, times - 2


def test_the_video_has_true_times_and_its_sound_in_step(sounding, tmp_path):
    home, times = sounding
    with Session(home / "sessions/talk") as session:
        export(session, "video", tmp_path / "out.mp4")
    player, shown = cv2.VideoCapture(str(tmp_path / "out.mp4")), []
    while player.read()[0]:
        shown.append(player.get(cv2.CAP_PROP_POS_MSEC) / 1000)
    assert shown == pytest.approx(times, abs=0.002)
    with av.open(tmp_path / "out.mp4") as container:
        assert container.streams.video[0].cctx.name == "h264"
        loud = [
            f.time + np.flatnonzero(abs(f.to_ndarray()[0]) > 0.1) / f.sample_rate for f in container.decode(audio=0)
        ]
    assert np.concatenate(loud)[[0, -1]] == pytest.approx([0.6, 0.7], abs=0.01)


def test_blurring_hides_every_head_even_of_someone_ignored(sounding, tmp_path):
    def detail(blur):
        export(session, "video", tmp_path / "out.mp4", blur=blur)
        grey = cv2.cvtColor(cv2.VideoCapture(str(tmp_path / "out.mp4")).read()[1], cv2.COLOR_BGR2GRAY)
        return np.array([cv2.Laplacian(grey[y : y + h, x : x + w], cv2.CV_32F).var() for x, y, w, h in heads])

    with Session(shutil.copytree(sounding[0] / "sessions/talk", tmp_path / "s")) as session:
        heads = np.int32([person.head_box for person in session.moment_at(0).people])
        session.edit("ignore", person=1)
        session.plan.settings = Settings(overlay={"layers": []})
        assert len(heads) == 3 and (detail(True) < detail(False) / 10).all()


def test_a_moved_source_is_found_again_or_asked_for(sounding, clip, tmp_path):
    home = shutil.copytree(sounding[0], tmp_path / "copy")
    manifest = json.loads((home / "sessions/talk/manifest.json").read_text())
    (home / "sessions/talk/manifest.json").write_text(json.dumps(manifest | {"path": str(tmp_path / "gone.mkv")}))
    command = "export", home / "sessions/talk", "--format", "video", "--out", tmp_path / "out.mp4"
    assert eyeline(*command).returncode == 0
    (home / "talk.mkv").rename(tmp_path / "new.mkv")
    assert "is no longer there: say where it is now with --source" in eyeline(*command).stderr
    assert "is not the session's source" in eyeline(*command, "--source", clip).stderr
    assert eyeline(*command, "--source", tmp_path / "new.mkv").returncode == 0
    with Session(home / "sessions/talk") as session, pytest.raises(EyelineError, match="session's source"):
        export(session, "video", tmp_path / "new.mkv")
