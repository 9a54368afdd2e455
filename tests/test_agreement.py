import json

import numpy as np
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from support import eyeline
from support.sessions import AWKWARD, scripted

from eyeline.config import EyelineError
from eyeline.session import Session, agree, export

OURS = "bbbbb.....cccccccc..bbbb??????"
CLEAN = "person,target,start,end\nAnn,2,0,0.5\nAnn,3,1.2,1.9\nAnn,camera,2.5,3\n"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with Session(
        scripted(tmp_path_factory.mktemp("agree") / "s", f"a:{OURS}", "b:" + "a" * 30, "c:" + "." * 30)
    ) as session:
        session.edit("name", person=1, name="Ann")
        yield session


@pytest.fixture(scope="module")
def compared(session):
    def compared(text, **options):
        (path := session.folder.parent / "coder.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return agree(session, path, **options)

    return compared


def test_the_figures(compared):
    found = compared(CLEAN)
    f = found.overall
    assert (f.seconds, f.agreed, f.unsure, f.precision, f.recall) == pytest.approx((3, 0.6, 0.2, 2 / 3, 2 / 3))
    assert (f.coded_looks, f.found_looks, f.onset_error, f.onset_bias) == pytest.approx((3, 3, 0.1, -0.1))
    assert [(round(d.start, 3), round(d.end, 3), d.coder, d.eyeline) for d in found.differences] == [
        (1, 1.2, "elsewhere", 3),
        (1.8, 1.9, 3, "elsewhere"),
        (2, 2.4, "elsewhere", 2),
        (2.5, 3, "camera", "unknown"),
    ]


@given(st.text("bc.", min_size=30, max_size=30))
def test_kappa_is_that_of_frame_by_frame_coding(compared, theirs):
    names = {"b": "2", "c": "3", ".": "away"}
    rows = [f"1,{names[sign]},{index / 10},{(index + 1) / 10}" for index, sign in enumerate(theirs)]
    expected = cohen_kappa_score(list(theirs), list(OURS.replace("?", ".")))
    assert compared("\n".join(["person,target,start,end", *rows])).overall.kappa == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffStudy 4\r\n\r\nPerson;Target;Start (s);End (s)\r\n"
        "ann;Person 2;0;0,5\r\n;;;\r\nANN ;P3;1,2;1,9\r\nAnn;Camera;2,5;3\r\n",
        "Tier\tBegin Time - hh:mm:ss.ms\tEnd Time - hh:mm:ss.ms\tAnnotation\n"
        "Ann gaze\t00:00:02.500\t00:00:03.000\tcamera\n"
        "Ann gaze\t00:00:00.000\t00:00:00.500\t2\nAnn -> 3\t00:00:01.200\t00:00:01.900\t\n",
        "onset_ms,offset_ms,Subject,Behavior,Modifier #1\n"
        "0,500,1,look,2.0\n1200,1900,1,look,3\n2500,3000,1,look,camera\n0,5,1,mutual,2\n600,900,1,talk,3",
        "session,subject,behavior,modifiers,start,stop\ns,1,2,,0,.5\ns,1,3,,1.2,1.9\ns,1,camera,,2.5,3\nt,1,2,,1,2",
    ],
)
def test_a_table_reads_however_it_was_saved(compared, text):
    assert compared(text) == compared(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("end", "length"), "lacks end"),
        (CLEAN.replace("camera", "window"), "'window' on line 4.*--map"),
        (CLEAN.replace("Ann,3", "Anne,3"), "'Anne' on line 3"),
        (CLEAN.replace("1.2", "0.2"), "line 3 gives someone a second target"),
        (CLEAN.replace("1.2", "soon"), "line 3 has 'soon'"),
        (CLEAN.replace("1.2", "1,2"), "line 3 has more cells"),
        (CLEAN.replace("1.2", '"1,2"'), "both a point and a comma"),
        (CLEAN.replace("2.5,3", "2500,3000"), "milliseconds"),
        ("coder,person,target,start,end\nA,1,2,0,1\nB,1,2,1,2", "more than one coder"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "needs a header"),
    ],
)
def test_what_is_unclear_is_named(compared, text, message):
    with pytest.raises(EyelineError, match=message):
        compared(text)


@given(
    st.lists(
        st.sampled_from(
            [*CLEAN.replace(",", " , ").split(" "), '"', ";", "\n", "\r", "1e999", "9" * 400, ":", "\0", "-1"]
        )
    )
)
def test_no_table_gives_a_traceback(compared, words):
    try:
        assert np.isfinite(compared("person,target,start,end\n" + "".join(words)).overall.seconds)
    except EyelineError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(("format", "name"), [("elan", "own.eaf"), ("events", "own.csv")])
def test_a_session_agrees_with_its_own_export_downtime_aside(tmp_path, format, name):
    with Session(scripted(tmp_path / "s", f"a:{OURS}", "b:" + "aaaaa....." * 3, "c:" + "a" * 30, gap_at=12)) as session:
        for person, own in enumerate(AWKWARD, 1):
            session.edit("name", person=person, name=own)
        export(session, format, tmp_path / name)
        found = agree(session, tmp_path / name)
    f = found.overall
    assert (f.seconds, f.kappa, f.precision, f.recall, f.onset_error) == pytest.approx((9, 1, 1, 1, 0))
    assert not found.differences and not found.skipped


def test_the_command_with_a_coders_own_words(session, tmp_path):
    document = pympi.Eaf()
    for tier, start, end, value in [
        ("Mother", 0, 500, "child"),
        ("Mother", 500, 2000, "uncodable"),
        ("speech", 0, 9, "hi"),
    ]:
        if tier not in document.tiers:
            document.add_tier(tier)
        document.add_annotation(tier, start, end, value)
    document.to_file(tmp_path / "coder.EAF")
    command = "agree", session.folder, tmp_path / "coder.EAF"
    assert '--map "Mother=1"' in eyeline(*command).stderr
    command += "--map", "mother=Ann", "--map", "child=2", "--end", 2.4
    result = eyeline(*command, "--json", "--out", tmp_path / "d.csv")
    assert "speech" in result.stderr and json.loads(result.stdout)["people"]["1"]["seconds"] == pytest.approx(0.9)
    assert (tmp_path / "d.csv").read_text().splitlines()[1:] == ["1,2.0,2.4,Ann,elsewhere,person 2"]
    assert "0:02.0 to 0:02.4  Ann: coded elsewhere, found person 2" in eyeline(*command).stdout


def test_time_before_the_session_is_no_agreement(compared):
    assert compared(CLEAN, start=-100) == compared(CLEAN, start=0)
