"""The Kinect v2 through pykinect2024. It runs under `child.py`, and imports nothing of Eyeline's."""

import ctypes
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

try:
    from pykinect2024 import PyKinect2024, PyKinectRuntime
except (ImportError, OSError, SyntaxError) as error:  # Off Windows, its source's encoding is a SyntaxError.
    if isinstance(error, OSError):
        advice = "Kinect20.dll does not load; install Microsoft's Kinect for Windows SDK 2.0"
    elif sys.platform != "win32":
        advice = "the Kinect v2's SDK runs only on Windows; elsewhere, save its frames as an RGB-D folder and open that"
    else:
        advice = f'pykinect2024 does not load ({error}); in Eyeline\'s folder run: pip install ".[kinect]"'
    raise RuntimeError(advice) from None

type Message = dict[str, Any]
COLOUR_SHAPE, DEPTH_SHAPE = (1080, 1920), (424, 512)
FPS = 30
POLL_S, ABSENT_S, PAIRING_S, UNPAIRED_S = 0.002, 0.8, 0.025, 0.1
WALLS_MM, FIT_STEP, FIT_POINTS = (1000, 4000), 20, 100
USB_IDS = ("VID_045E&PID_02C4", "VID_045E&PID_02D8")
PRESENT_ON_BUS = 0x101  # CM_GETIDLIST_FILTER_ENUMERATOR | CM_GETIDLIST_FILTER_PRESENT


def attached() -> Iterator[Message]:
    yield {"kinect": "Kinect v2"} if _on_usb() else {}


def live() -> Iterator[Message | None]:
    runtime = PyKinectRuntime.PyKinectRuntime(PyKinect2024.FrameSourceTypes_Color | PyKinect2024.FrameSourceTypes_Depth)
    try:
        # The SDK opens an absent sensor without complaint, and a present one takes some seconds to be available.
        deadline = np.inf if _on_usb() else time.monotonic() + ABSENT_S
        while not runtime._sensor.IsAvailable:
            if time.monotonic() > deadline:
                raise RuntimeError("no Kinect v2 is attached; it needs its power supply and a USB 3 port")
            time.sleep(POLL_S)
            yield None
        yield {"fps": FPS}
        yield from _frames(runtime)
    finally:
        runtime.close()


def _frames(runtime: Any) -> Iterator[Message | None]:
    points, camera, sent = np.empty((*COLOUR_SHAPE, 3), np.float32), None, time.monotonic()
    while True:
        # The two buffers fill independently, and hold zeros or old frames while nothing comes.
        stamp = runtime._last_color_frame_time
        close = abs(stamp - runtime._last_depth_frame_time) <= PAIRING_S or time.monotonic() - sent > UNPAIRED_S
        if not (close and runtime.has_new_color_frame() and runtime.has_new_depth_frame()):
            time.sleep(POLL_S)
            yield None
            continue
        stamp = runtime._last_color_frame_time
        colour, depth = runtime.get_last_color_frame(), runtime.get_last_depth_frame()
        camera = camera or _fit_camera(runtime._mapper, points)
        if camera:
            yield {
                "stamp": stamp,
                "colour": colour.view(np.uint32).reshape(COLOUR_SHAPE)[:, ::-1],
                "format": "bgra8",
                "depth": _seen_from_colour(runtime._mapper, depth, points)[..., 2],
                "unit_m": 1.0,
                "camera": camera,
            }
            sent = time.monotonic()


def _seen_from_colour(mapper: Any, depth: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each unmirrored colour pixel's point in metres, or -inf. The mapper itself works on mirrored images."""
    mapper.MapColorFrameToCameraSpace(
        depth.size,
        depth.ctypes.data_as(ctypes.POINTER(ctypes.c_ushort)),
        points.size // 3,
        points.ctypes.data_as(ctypes.POINTER(PyKinect2024._CameraSpacePoint)),
    )
    return points[:, ::-1]


def _fit_camera(mapper: Any, points: np.ndarray) -> Message | None:
    """The colour camera, which the SDK does not state, from how it maps two made-up walls.

    Two distances part the principal point from the offset between the cameras. None until the mapper has its tables.
    """
    terms, pixels = [], []
    for millimetres in WALLS_MM:
        wall = np.full(DEPTH_SHAPE, millimetres, np.uint16)
        grid = _seen_from_colour(mapper, wall, points)[::FIT_STEP, ::FIT_STEP]
        rows, columns = np.nonzero(np.isfinite(grid).all(axis=2) & (grid[..., 2] > 0))
        if len(rows) < FIT_POINTS:
            return None
        x, y, z = grid[rows, columns].astype(float).T
        terms.append(np.column_stack([x / z, y / z, 1 / z, np.ones_like(z)]))
        pixels.append(FIT_STEP * np.column_stack([columns, rows]))
    across, down, _, centre = np.linalg.lstsq(np.vstack(terms), np.vstack(pixels))[0].tolist()
    return {"fx": abs(across[0]), "fy": abs(down[1]), "cx": centre[0], "cy": centre[1]}


def _on_usb() -> bool:
    """Whether Windows lists a Kinect v2 among the USB devices that are plugged in."""
    load = getattr(ctypes, "WinDLL", None)
    if load is None:
        return False
    manager, length = load("cfgmgr32"), ctypes.c_ulong()
    if manager.CM_Get_Device_ID_List_SizeW(ctypes.pointer(length), "USB", PRESENT_ON_BUS):
        return False
    names = ctypes.create_unicode_buffer(length.value)
    failed = manager.CM_Get_Device_ID_ListW("USB", names, length, PRESENT_ON_BUS)
    return not failed and any(known in "".join(names).upper() for known in USB_IDS)
