"""What each program's calibration file says, at the file's own image size and in its own unit of length."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from .camera import Camera, Size, same_shape
from .table import FileFault, Table

VERSION_KEY, VERSION = "eyeline_calibration", 1
UNSTATED: Size = (0, 0)
LARGEST_SIDE, LARGEST_TANGENTIAL = 100_000, 0.02

MATRIX = ("camera_matrix", "K", "M", "mtx", "intrinsic_matrix", "intrinsic", "intrinsics", "cam_matrix", "CM")
DISTORTION = (
    *("distortion_coefficients", "D", "dist", "dist_coeffs", "dist_coeff", "dist_coefs", "dist_coefficients"),
    *("distortion", "distortion_coeffs", "distortion_matrix", "coeffs"),
)
ROTATION = ("R", "rotation", "rotation_matrix", "rot", "om")
TRANSLATION = ("T", "translation", "translation_vector", "trans")
SIDES = (("0", "1"), ("1", "2"), ("L", "R"), ("left", "right"))
FISHEYE_MODELS = ("equidistant", "equi", "fisheye", "kannalabrandt", "kannalabrandt4")
USUAL_MODELS = ("plumbbob", "rationalpolynomial", "radtan", "radialtangential", "brownconrady", "none")
ZED_SIZES = {
    "2K": (2208, 1242),
    "FHD": (1920, 1080),
    "FHD1200": (1920, 1200),
    "HD": (1280, 720),
    "SVGA": (960, 600),
    "VGA": (672, 376),
}


@dataclass(frozen=True, eq=False)
class Contents:
    """One camera, or two with the rotation matrix and translation between them if the file has those.

    A camera's size may be `UNSTATED`. `units` is the translation's unit, if the file or its format names one.
    """

    left: Camera
    right: Camera | None = None
    pose: tuple[np.ndarray, np.ndarray] | None = None
    units: str | None = None


def interpret(tables: Sequence[Table], size: Size) -> Contents:
    """One file, or two that belong together. Where they hold several image sizes, `size` chooses."""
    for table in tables:
        if (version := table.number(VERSION_KEY, default=VERSION)) > VERSION:
            raise FileFault(f"it has format version {version:g}, and this Eyeline reads up to {VERSION}; upgrade it")
    if len(tables) == 2 and all(table.has(*MATRIX, "fx") for table in tables):
        return _two_cameras(*tables)
    table = Table(pair for each in tables for pair in each.pairs)
    if table.has(*(f"LEFT_CAM_{mode}" for mode in ZED_SIZES)):
        return _zed(table, size)
    if first := table.table("cam0"):
        return _kalibr(first, table.table("cam1"))
    if table.has("P_rect_02", "K_02") or (table.has("P2") and table.has("P0", "P3")):
        return _kitti(table, size)
    return _opencv(table)


def _opencv(table: Table) -> Contents:
    """OpenCV has no fixed names, so these are the usual ones. They cover Eyeline's, ROS's and Open3D's too."""
    size = _size(table)
    nested = [table.table(side, f"{side}_camera", f"camera_{side}") for side in ("left", "right")]
    if nested[0] and nested[1]:
        left, right = (_named_camera(each, _size(each, size)) for each in (nested[0], nested[1]))
    elif sides := next((pair for pair in SIDES if all(_has_matrix(table, side) for side in pair)), None):
        left = _named_camera(table, size, sides[0])
        right = _named_camera(table, _size(table, size, "right"), sides[1])
    elif table.has(*MATRIX, "fx"):
        return Contents(_named_camera(table, size))
    else:
        hint = "; give the file of intrinsics as well, with a second --calibration" if table.has(*ROTATION) else ""
        raise FileFault(f"found no camera in it: no camera_matrix, K, M1 and M2, fx or P2{hint}")
    return Contents(left, right, _pose(table), table.word("units", "unit"))


def _two_cameras(first: Table, second: Table) -> Contents:
    """A file for each camera. ROS puts the baseline into the right one's projection matrix."""
    tables = [first, second]
    cameras = [_named_camera(table, _size(table)) for table in tables]
    if not all(table.has("projection_matrix", "P") for table in tables):
        return Contents(cameras[0], cameras[1])
    shifts = [_projection(table, "projection_matrix", "P")[1] for table in tables]
    turns = [_rotation(table.numbers("rectification_matrix", "R", counts=(9,))) for table in tables]
    left, right = (1, 0) if shifts[0].any() and not shifts[1].any() else (0, 1)
    pose = turns[right].T @ turns[left], turns[right].T @ (shifts[right] - shifts[left])
    return Contents(cameras[left], cameras[right], pose, "m")


def _kalibr(first: Table, second: Table | None) -> Contents:
    def camera(table: Table) -> Camera:
        if (model := table.word("camera_model") or "pinhole") != "pinhole":
            raise FileFault(f"the camera model {model} is not supported; use pinhole-radtan or pinhole-equi")
        return _named_camera(table, _size(table))

    if second is None:
        return Contents(camera(first))
    motion = second.numbers("T_cn_cnm1", counts=(16,)).reshape(4, 4)
    return Contents(camera(first), camera(second), (_rotation(motion[:3, :3]), motion[:3, 3]), "m")


def _kitti(table: Table, size: Size) -> Contents:
    """Cameras 2 and 3 are the colour pair. The raw data's file has them both as taken and rectified."""
    if table.has("K_02") and (same_shape(size, _sides(table, "S_02")) or not table.has("P_rect_02")):
        left, right = (_named_camera(table, _sides(table, f"S_{side}"), side) for side in ("02", "03"))
        turns = [_rotation(table.numbers(name, counts=(9,))) for name in ("R_02", "R_03")]
        shifts = [table.numbers(name, counts=(3,)) for name in ("T_02", "T_03")]
        turn = turns[1] @ turns[0].T
        return Contents(left, right, (turn, shifts[1] - turn @ shifts[0]), "m")
    own = _sides(table, "S_rect_02") if table.has("S_rect_02") else _size(table)
    matrices, shifts_m = zip(*(_projection(table, f"P{n}", f"P_rect_0{n}") for n in (2, 3)), strict=True)
    along_rows = (shifts_m[1] - shifts_m[0]) * (1, 0, 0)
    return Contents(_camera(own, matrices[0]), _camera(own, matrices[1]), (np.eye(3), along_rows), "m")


def _zed(table: Table, size: Size) -> Contents:
    """Modes of one shape crop the sensor differently, so only a mode's own size or its half tells which it is."""
    modes = {own: mode for mode, own in ZED_SIZES.items() if table.has(f"LEFT_CAM_{mode}")}
    own = next((each for each in (size, (2 * size[0], 2 * size[1])) if each in modes), None)
    if own is None:
        if (size[0] // 2, size[1]) in modes:
            raise FileFault(f"the {size[0]}x{size[1]} picture holds both of the ZED's views; add --side-by-side")
        known = ", ".join(f"{width}x{height}" for width, height in modes)
        raise FileFault(f"it has no section for views of {size[0]}x{size[1]}, only for {known}")
    mode = modes[own]
    names = f"LEFT_CAM_{mode}", f"RIGHT_CAM_{mode}", "STEREO"
    sections = [section for name in names if (section := table.table(name))]
    if len(sections) < len(names):
        raise FileFault(f"it needs the sections {', '.join(names)}")
    left, right, stereo = sections
    turn = np.array([stereo.number(f"{axis}_{mode}") for axis in ("RX", "CV", "RZ")])
    shift = [-stereo.number("Baseline"), *(stereo.number(f"{axis}_{mode}", axis, default=0) for axis in ("TY", "TZ"))]
    return Contents(_named_camera(left, own), _named_camera(right, own), (_rotation(turn), np.array(shift)), "mm")


def _sided(names: Sequence[str], side: str) -> list[str]:
    return [f"{name}{side}" for name in names] + [f"{side}{name}" for name in names]


def _has_matrix(table: Table, side: str) -> bool:
    return table.has(*_sided(MATRIX, side)) and not table.has("fx")  # Beside fx, k1 and k2 are distortion.


def _named_camera(table: Table, size: Size, side: str = "") -> Camera:
    if table.has(*_sided(MATRIX, side)):
        matrix = table.numbers(*_sided(MATRIX, side), counts=(9, 4))
    else:
        matrix = np.array([table.number(*names) for names in (["fx"], ["fy"], ["cx", "ppx"], ["cy", "ppy"])])
    model = "fisheye" if table.word("fisheye_model", "fisheye") in ("1", "true") else table.word("distortion_model")
    if model and model not in FISHEYE_MODELS + USUAL_MODELS:
        raise FileFault(f"the distortion model {model} is not supported; use plumb_bob or equidistant")
    fisheye = model in FISHEYE_MODELS
    if table.has(*_sided(DISTORTION, side)):
        distortion = table.numbers(*_sided(DISTORTION, side), counts=(4,) if fisheye else (0, 4, 5, 8, 12, 14))
    elif table.has("fx"):
        terms = ("k1", "k2", "k3", "k4") if fisheye else ("k1", "k2", "p1", "p2", "k3")
        distortion = np.array([table.number(term, default=0) for term in terms])
    elif unknown := [name for name, _ in table.pairs if "dist" in name.lower() and "model" not in name.lower()]:
        raise FileFault(f"{unknown[0]!r} is not a name that Eyeline knows; call the distortion D{side}")
    else:
        distortion = np.zeros(4 * fisheye)
    if not model and len(distortion) == 4 and abs(distortion[2:]).max() > LARGEST_TANGENTIAL:
        raise FileFault("its four distortion coefficients may be a fisheye's; add distortion_model: fisheye or radtan")
    return _camera(size, matrix, tuple(distortion.tolist()) if fisheye or distortion.any() else (), fisheye)


def _camera(size: Size, matrix: np.ndarray, distortion: tuple[float, ...] = (), fisheye: bool = False) -> Camera:
    """From fx, fy, cx and cy, or from their matrix by rows or by columns."""
    if matrix.size == 9:
        matrix = matrix.reshape(3, 3)
        matrix = matrix.T if matrix[2, :2].any() else matrix
        if matrix.any() and not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1]):
            raise FileFault("its camera matrix is not of the form [fx, 0, cx, 0, fy, cy, 0, 0, 1]")
        matrix = matrix[[0, 1, 0, 1], [0, 1, 2, 2]]
    fx, fy, cx, cy = matrix.tolist()
    if min(fx, fy) < 1 or max(fx, fy) > 3 * min(fx, fy):
        raise FileFault(f"{fx:g} and {fy:g} are not the focal lengths of a calibrated camera, in pixels")
    return Camera(*size, fx, fy, cx + 0.5, cy + 0.5, distortion, fisheye)


def _projection(table: Table, *names: str) -> tuple[np.ndarray, np.ndarray]:
    """K and t, from K [I | t]."""
    matrix = table.numbers(*names, counts=(12,)).reshape(3, 4)
    if np.linalg.det(matrix[:, :3]) < 1:
        raise FileFault(f"{names[0]} is not the projection matrix of a calibrated camera")
    return matrix[:, :3], np.linalg.solve(matrix[:, :3], matrix[:, 3])


def _pose(table: Table) -> tuple[np.ndarray, np.ndarray] | None:
    if not table.has(*ROTATION, *TRANSLATION):
        return None
    return _rotation(table.numbers(*ROTATION, counts=(9, 3))), table.numbers(*TRANSLATION, counts=(3,))


def _rotation(numbers: np.ndarray) -> np.ndarray:
    matrix = cv2.Rodrigues(numbers)[0] if numbers.size == 3 else numbers.reshape(3, 3)
    if not np.allclose(matrix @ matrix.T, np.eye(3), atol=0.02) or np.linalg.det(matrix) < 0:
        raise FileFault("its rotation matrix is not a rotation")
    return matrix


def _size(table: Table, otherwise: Size = UNSTATED, side: str = "") -> Size:
    widths, heights = ([f"{side}{prefix}{name}" for prefix in ("image_", "", "img_")] for name in ("width", "height"))
    both = [f"{side}{name}" for name in ("image_size", "size", "resolution", "img_size", "frame_size", "DIM")]
    if table.has(*widths):
        return _whole(table.number(*widths), table.number(*heights))
    if (nested := table.table(*both)) and nested.has("width"):
        return _size(nested)
    return _sides(table, *both) if table.has(*both) else otherwise


def _sides(table: Table, *names: str) -> Size:
    return _whole(*table.numbers(*names, counts=(2,)))


def _whole(width: float, height: float) -> Size:
    if not all(1 <= side <= LARGEST_SIDE and side == round(side) for side in (width, height)):
        raise FileFault(f"{width:g}x{height:g} is not the size of an image")
    return round(width), round(height)
