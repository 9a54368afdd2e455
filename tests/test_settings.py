import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from eyeline.config import EyelineError, Settings, load_settings
from eyeline.config.files import setting_names
from eyeline.config.saving import save_values


@pytest.mark.parametrize("text", ["[camera]\nfov = 78\n", "\ufeff[Camera]\r\nFOV = 78.0\r\n\r\n", 'camera.fov = "78"'])
def test_a_file_reads_however_it_was_saved(tmp_path, text):
    (tmp_path / "s.toml").write_bytes(text.encode())
    assert load_settings(tmp_path / "s.toml") == Settings(camera={"fov": 78})


def test_overrides_win_and_paths_count_from_the_file(tmp_path):
    (tmp_path / "s.toml").write_text('[camera]\nfov = 78\n[background]\nimage = "room.png"')
    settings = load_settings(tmp_path / "s.toml", {"camera.fov": "50"})
    assert (settings.camera.fov, settings.background.image) == (50, tmp_path / "room.png")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[camera]\nfovv = 3", "did you mean camera.fov"),
        ("fov = 70", "did you mean camera.fov"),
        ("[camera]\nfov = 700", "camera.fov cannot be 700"),
        ("[camera]\nfov = nan", "camera.fov cannot be nan"),
        ("[camera]\nfov = 70,5", "not valid TOML.*line 2"),
        ("[overlay]\nlayers = ['hats']", "overlay.layers cannot be 'hats'"),
        ("[page]\ntoken = 'short'", "page.token needs 16"),
        pytest.param("#" * 2_000_000, "limit of 1 MB", id="huge"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(EyelineError, match=message):
        load_settings(tmp_path / "s.toml")


ROOM = """# A room
[[Targets]]
name = "tv"  # The big one
area = [0.1, 0.1, 0.2, 0.2]

# The lens
[camera]
fov = 70

[sources.b.camera]
fov = 50
"""


@pytest.mark.parametrize("source", [None, "b", "rtsp://cam.local/1"])
def test_saving_targets_keeps_the_rest_of_the_file(tmp_path, source):
    (path := tmp_path / "s.toml").write_text(ROOM)
    targets = [{"name": "tv", "area": [0.1, 0.1, 0.2, 0.2]}, {"name": 'a "é"', "position": [1, 2, 3]}]
    for wanted in (targets, targets[:1], [], targets):
        save_values(path, {"targets": wanted}, source)
        settings = load_settings(path)
        assert settings.of(source).targets == Settings(targets=wanted).targets
        assert (settings.camera.fov, settings.of("b").camera.fov) == (70, 50)
        if wanted is targets and "The big one" in path.read_text():
            assert "# A room" in path.read_text() and "# The lens" in path.read_text()
    assert source is None or len(settings.targets) == 1


def test_a_file_is_left_alone_rather_than_spoiled(tmp_path):
    (path := tmp_path / "s.toml").write_text("sources.a.camera.fov = 70\nsources.a.camera.tilt = 3\n")
    with suppress(EyelineError):
        save_values(path, {"targets": [{"name": "tv", "position": [1, 2, 3]}]}, "a")
    assert load_settings(path).of("a").camera.tilt == 3


def test_the_token_is_never_shown_or_stored():
    settings = Settings(page={"token": "a-secret-of-some-length"})
    assert "secret" not in repr(settings) + settings.model_dump_json()


def test_the_manual_lists_every_setting():
    assert re.findall(r"^\| `([\w.]+)`", (ROOT / "docs/settings.md").read_text("utf-8"), re.M) == setting_names()


@given(
    st.integers(0, len(ROOM)),
    st.integers(0, 12),
    st.sampled_from(['"', "[", "]]", ".", "=", "\n", "{}", "[]", "inf", "1", "sources", ""]),
)
def test_a_damaged_file_gives_settings_or_one_line(tmp_path_factory, place, removed, added):
    (path := tmp_path_factory.getbasetemp() / "damaged.toml").write_text(ROOM[:place] + added + ROOM[place + removed :])
    try:
        assert load_settings(path).attention.shortest_look == 0.3
    except EyelineError as error:
        assert "\n" not in str(error)


def test_a_sources_name_keeps_its_letter_case_when_saved(tmp_path):
    (path := tmp_path / "s.toml").write_text("[sources.Talk.camera]\nfov = 50")
    save_values(path, {"camera.fov": 70}, "talk")
    assert [load_settings(path).of(name).camera.fov for name in ("Talk", "talk")] == [50, 70]
