"""One rig, written as each program writes it."""

import json
import os
from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from eyeline.calibration import Camera, Rig, load_calibration
from eyeline.calibration.files import calibration_text
from eyeline.config import EyelineError

SIZE = 1280, 720
K1, K2 = np.array([[700, 0, 650], [0, 702, 355], [0, 0, 1.0]]), np.array([[705, 0, 630], [0, 706, 365], [0, 0, 1.0]])
D1, D2 = np.array([[-0.17, 0.02, 0.001, 0.002, 0.003]]), np.array([[-0.16, 0.03, 0.002, 0.001, 0.004]])
TURN, T = np.array([0.01, 0.02, -0.005]), np.array([[-0.12], [0.001], [0.002]])
R = cv2.Rodrigues(TURN)[0]
LEFT = Camera(*SIZE, 700, 702, 650.5, 355.5, tuple(D1[0]))
RIG = Rig(LEFT, Camera(*SIZE, 705, 706, 630.5, 365.5, tuple(D2[0])), tuple(TURN), tuple(T[:, 0]))


def storage(kind=".yml", **values):
    file = cv2.FileStorage(kind, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    file.writeComment("Made for a test")
    for name, value in values.items():
        file.write(name, value)
    return file.releaseAndGetString()


def opencv(kind=".yml", **changes):
    values = {"image_width": 1280, "image_height": 720, "M1": K1, "D1": D1, "M2": K2, "D2": D2, "R": R, "T": T}
    return storage(kind, **values | changes)


def ros():
    turn1, turn2, projection1, projection2, *_ = cv2.stereoRectify(K1, D1, K2, D2, SIZE, R, T)
    names = "camera_matrix", "distortion_coefficients", "rectification_matrix", "projection_matrix"
    return [
        yaml.dump(
            {"image_width": 1280, "image_height": 720, "distortion_model": "plumb_bob"}
            | {
                n: {"rows": len(m), "cols": len(m[0]), "data": m.ravel().tolist()}
                for n, m in zip(names, own, strict=True)
            }
        )
        for own in [(K1, D1, turn1, projection1), (K2, D2, turn2, projection2)]
    ]


def kalibr(**changes):
    common = {"camera_model": "pinhole", "distortion_model": "equidistant", "resolution": list(SIZE)}
    common |= {"distortion_coeffs": [0.1, 0.2, 0.03, 0.04], **changes}
    motion = np.block([[R, T], [np.eye(4)[3:]]]).tolist()
    second = {"intrinsics": [705, 706, 630, 365], "T_cn_cnm1": motion}
    return yaml.dump({"cam0": common | {"intrinsics": [700, 702, 650, 355]}, "cam1": common | second})


def kitti(**values):
    return "".join(f"{name}: {' '.join(f'{n:e}' for n in np.ravel(value))}\n" for name, value in values.items())


def zed():
    text = "[STEREO]\nBaseline=120\nTY=1\nTZ=2\nRX_HD=0.01\nCV_HD=0.02 ; radians\nRZ_HD=-0.005\n[LEFT_CAM_FHD]\nfx=1\n"
    for side, k, d in [("LEFT", K1, D1[0]), ("RIGHT", K2, D2[0])]:
        values = zip(
            ["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3"], [*k.diagonal()[:2], *k[:2, 2], *d], strict=True
        )
        text += f"[{side}_CAM_HD] \n" + "".join(f"{name}={value} \n" for name, value in values)
    return text


P2, P3 = (np.array([[720, 0, 610, 720 * x], [0, 720, 175, 0], [0, 0, 1, 0]]) for x in (0.06, -0.47))
KITTI_OBJECT = kitti(P0=P2, P1=P2, P2=P2, P3=P3)
KITTI_RAW = "calib_time: 09-Jan-2012 13:57:47\n" + kitti(
    **{"S_02": SIZE, "K_02": K1, "D_02": D1, "R_02": R, "T_02": T, "S_rect_02": (1242, 375), "P_rect_02": P2},
    **{"S_03": SIZE, "K_03": K2, "D_03": D2, "R_03": R @ R, "T_03": R @ T + T, "P_rect_03": P3},
)
RIGS = {
    "yaml": [opencv()],
    "old yaml": ["%YAML:1.0\n" + opencv().partition("---")[2]],
    "pasted yaml": [opencv().replace(": ", ":\u00a0").replace(", ", ",\t")],
    "xml": [opencv(".xml")],
    "json": [opencv(".json")],
    "millimetres": [opencv(T=1000 * T)],
    "stated centimetres": [opencv(T=100 * T, units="cm")],
    "two files": [storage(M1=K1, D1=D1, M2=K2, D2=D2), storage(R=R, T=T, P1=P2, P2=P3)],
    "other names": [storage(cameraMatrixL=K1, distCoeffsL=D1, cameraMatrixR=K2, distCoeffsR=D2, R=TURN, T=T)],
    "ros": ros(),
    "ros, right first": ros()[::-1],
    "kitti raw": [KITTI_RAW],
    "zed": [zed()],
    "own": [calibration_text(RIG)],
    "own json": [calibration_text(RIG, ".json")],
    "own xml": [calibration_text(RIG, ".XML")],
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrations")

    def load(*texts, size=SIZE, **options):
        paths = tuple(folder / f"caméra {number}" for number in range(len(texts)))
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_calibration(paths, size, **options)

    return load


def flat(value):
    value = astuple(value) if isinstance(value, Camera | Rig) else value
    return [number for part in value for number in flat(part)] if isinstance(value, tuple) else [float(value)]


def same(known):
    return pytest.approx(flat(known), abs=1e-5)


@pytest.mark.parametrize("resave", [str, str.upper, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"])
@pytest.mark.parametrize("name", RIGS)
def test_every_format_gives_the_same_rig(load, name, resave):
    texts = RIGS[name] if resave is str.upper and "xml" in name else map(resave, RIGS[name])  # XML fixes its own case.
    assert flat(load(*texts)) == same(RIG)


@pytest.mark.parametrize(
    ("text", "distortion"),
    [
        (storage(camera_matrix=K1, distortion_coefficients=D1.T), LEFT.distortion),
        (storage(".xml", intrinsic=K1, R=R, t=T), ()),
        (json.dumps({"width": 1280, "height": 720, "intrinsic_matrix": K1.T.ravel().tolist()}), ()),
        (json.dumps({"fx": 700, "fy": 702, "cx": 650, "cy": 355, "k1": -0.1, "k2": 0.01}), (-0.1, 0.01, 0, 0, 0)),
        (json.dumps({"mtx": K1.tolist(), "dist": D1.tolist()}), LEFT.distortion),
        (ros()[0], LEFT.distortion),
        (calibration_text(LEFT), LEFT.distortion),
    ],
)
def test_a_single_camera(load, text, distortion):
    assert load(text) == replace(LEFT, distortion=distortion)


def test_kalibr_brings_its_lens_model_and_our_file_keeps_it(load):
    rig = load(kalibr())
    assert rig.left == replace(LEFT, distortion=(0.1, 0.2, 0.03, 0.04), fisheye=True)
    assert rig.rotation + rig.translation == pytest.approx(RIG.rotation + RIG.translation)
    assert flat(load(calibration_text(rig))) == same(rig)


@pytest.mark.parametrize("text", [KITTI_OBJECT, KITTI_OBJECT + "R_rect 1 0 0 0 1 0 0 0 1\n", KITTI_RAW])
def test_rectified_kitti_is_cameras_2_and_3(load, text):
    assert flat(load(text, size=(1242, 375))) == same(Rig.parallel(Camera(1242, 375, 720, 720, 610.5, 175.5), 0.53))


@pytest.mark.parametrize("name", ["yaml", "ros", "zed", "own"])
def test_a_smaller_stream_sees_the_same_rays(load, name):
    rig, pixels = load(*RIGS[name], size=(640, 360)), np.array([[0.0, 0.0], [400.0, 100.0]])
    assert rig.right.unproject(pixels) == pytest.approx(RIG.right.unproject(2 * pixels), abs=1e-5)
    assert rig.baseline_m == pytest.approx(RIG.baseline_m)


def test_opencv_reads_our_file():
    file = cv2.FileStorage(calibration_text(RIG), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    assert file.getNode("M2").mat() == pytest.approx(K2) and file.getNode("T").mat() == pytest.approx(T)


def test_an_unclear_unit_is_asked_for_only_when_it_matters(load):
    text = opencv(T=100 * T)
    with pytest.raises(EyelineError, match=r"--set camera\.units="):
        load(text)
    assert flat(load(text, units="cm")) == same(RIG)
    assert load(text, stereo=False) == LEFT
    with pytest.raises(EyelineError, match="12 m cannot be right"):
        load(text, units="m")


ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)) + "K: *a60"


@pytest.mark.parametrize(
    ("texts", "size", "cause"),
    [
        ([opencv()], (640, 480), "another shape"),
        ([opencv()], (2560, 720), "add --side-by-side"),
        ([opencv()], (640, 720), "leave out --side-by-side"),
        ([zed()], (2560, 720), "add --side-by-side"),
        ([zed()], (800, 450), "only for 1920x1080, 1280x720"),
        ([storage(K=K1)], (1920, 1080), "add image_width and image_height"),
        ([storage(M1=K1, M2=K2)], SIZE, "extrinsics"),
        ([storage(R=R, T=T)], SIZE, "intrinsics"),
        ([ros()[0]] * 2, SIZE, "in the same place"),
        ([opencv(eyeline_calibration=2)], SIZE, "version 2"),
        ([opencv(R=2 * R)], SIZE, "not a rotation"),
        ([opencv(M1=0 * K1)], SIZE, "focal lengths"),
        ([opencv(D1=np.ones(3))], SIZE, "D1 holds 3 numbers"),
        ([opencv(T=T * np.nan)], SIZE, "not a usable number"),
        ([opencv(image_width=0)], SIZE, "not the size of an image"),
        ([opencv() + "T: [1, 2, 3]"], SIZE, "T is given twice"),
        ([storage(K=K1, D=np.array([0.1, 0.2, 0.3, 0.4]))], SIZE, "may be a fisheye's"),
        ([storage(K=K1, lens_distortion=D1)], SIZE, "'lens_distortion'"),
        ([kalibr(camera_model="omni")], SIZE, "omni is not supported"),
        ([kalibr(distortion_model="fov")], SIZE, "fov is not supported"),
        ([zed().replace("0.02", "0,02")], SIZE, "with a point"),
        ([zed() + "x\n" * 400_000], SIZE, "over 2000 lines"),
        ([""], SIZE, "empty"),
        (["hello"], SIZE, "found no camera"),
        ([b"\x89PNG\r\n"], SIZE, "not UTF-8"),
        (["#" * 2**21], SIZE, "limit of 1 MB"),
        ([opencv(".xml")[:300]], SIZE, "damaged"),
        (["K: [1, 2\nD: 3"], SIZE, "YAML at line 2"),
        (["K: " + "[" * 600], SIZE, "nested too deeply"),
        (["<a>" * 5000 + "</a>" * 5000], SIZE, "nested too deeply"),
        ([ALIASES], SIZE, "too many numbers"),
        (['<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'], SIZE, "DOCTYPE"),
        (["K: !!python/object/apply:numpy.eye [3]"], SIZE, "K holds 1 number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(load, texts, size, cause):
    with pytest.raises(EyelineError) as caught:
        load(*texts, size=size)
    assert cause in str(caught.value) and "caméra 0" in str(caught.value) and "\n" not in str(caught.value)


def test_what_is_not_a_file_is_named(tmp_path):
    for path, cause in [(tmp_path, "a folder"), (tmp_path / "none.yml", "none.yml"), (os.devnull, "calibration")]:
        with pytest.raises(EyelineError, match=cause):
            load_calibration((path,), SIZE)


@settings(max_examples=150)
@given(
    st.sampled_from([*RIGS.values(), [kalibr()]]),
    st.floats(0, 1),
    st.integers(0, 40),
    st.text('0123456789-.e,:[]{}<>&*!"\\ \n\0', max_size=4),
)
def test_a_damaged_file_gives_usable_numbers_or_one_line(load, texts, place, removed, added):
    at = int(place * len(texts[-1]))
    try:
        known = load(*texts[:-1], texts[-1][:at] + added + texts[-1][at + removed :])
    except EyelineError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(flat(known)).all() and flat(known)[:2] == list(SIZE)
