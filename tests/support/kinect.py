"""A stand-in for the package pykinect2024, which runs only on Windows. `install` puts it in place of the real one.

As in that library, a sensor that is absent opens without complaint, colour and depth are separate newest-frame buffers
that start as zeros, images are mirrored, and the mapper checks its counts and marks what it cannot map with -inf.
Files in the folder $KINECT steer it: `plugged`, `slow` to become available, `hang` in the SDK, and `hold` the
interpreter's lock there too. It writes `pid` and `closed`.
"""

import ctypes
import os
import sys
import threading
import time
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np

# Unmirrored: the colour camera, whose x is OFFSET_M more than the depth camera's, and a red box before a grey wall.
FOCAL, CENTRE, OFFSET_M = 1060.0, (930.0, 550.0), 0.052
BOX, BOX_M, WALL_M, RED = np.s_[300:600, 400:700], 1.5, 3.0, (10, 20, 250)
DEPTH_FOCAL, DEPTH_CENTRE = 365.0, (255.5, 211.5)


def flag(name):
    return Path(os.environ["KINECT"], name)


class CameraSpacePoint(ctypes.Structure):
    _fields_ = [("x", ctypes.c_float), ("y", ctypes.c_float), ("z", ctypes.c_float)]


def rays():
    """x / z for each column and y / z for each row of the unmirrored colour image."""
    return (np.arange(1920) - CENTRE[0]) / FOCAL, (np.arange(1080) - CENTRE[1]) / FOCAL


def in_depth_image(z):
    """The columns and rows of the mirrored depth image that the colour image's columns and rows show at that depth."""
    x, y = rays()
    columns, rows = DEPTH_CENTRE[0] - DEPTH_FOCAL * (x - OFFSET_M / z), DEPTH_CENTRE[1] + DEPTH_FOCAL * y
    return np.round(columns).astype(int), np.round(rows).astype(int)


def scene():
    colour, depth = np.full((1080, 1920, 4), 128, np.uint8), np.full((424, 512), 1000 * WALL_M, np.uint16)
    colour[BOX] = (*RED, 255)
    columns, rows = in_depth_image(BOX_M)
    depth[np.ix_(rows[BOX[0]], columns[BOX[1]])] = 1000 * BOX_M
    return colour[:, ::-1].ravel(), depth.ravel()


class Mapper:
    def __init__(self):
        self._calls = 0

    def MapColorFrameToCameraSpace(self, depth_count, depth, point_count, points):
        assert isinstance(depth, ctypes.POINTER(ctypes.c_ushort)) and isinstance(
            points, ctypes.POINTER(CameraSpacePoint)
        )
        if (depth_count, point_count) != (512 * 424, 1920 * 1080):
            raise OSError("The parameter is incorrect")
        if flag("hang").exists():
            flag("hanging").touch()
            if flag("hold").exists():
                (ctypes.PyDLL("kernel32").Sleep if os.name == "nt" else ctypes.PyDLL(None).sleep)(1_000_000)
            threading.Event().wait()
        depth = np.ctypeslib.as_array(depth, (424, 512))
        out = np.ctypeslib.as_array(ctypes.cast(points, ctypes.POINTER(ctypes.c_float)), (1080, 1920, 3))
        out[...] = -np.inf
        self._calls += 1
        if self._calls == 1:  # The tables come from the sensor a moment after it opens.
            return
        x, y = rays()
        for millimetres in np.flatnonzero(np.bincount(depth.ravel())[1:])[::-1] + 1:
            z = millimetres / 1000
            columns, rows = in_depth_image(z)
            seen = np.pad(depth == millimetres, 200)[rows + 200][:, columns + 200]
            # Camera space has x to the sensor's left and y up.
            for axis, values in enumerate((OFFSET_M - x * z, -y[:, None] * z, z)):
                np.copyto(out[:, ::-1, axis], np.float32(values), where=seen)


class Sensor:
    def __init__(self):
        self._ready = time.monotonic() + 1.2 * flag("slow").exists()

    @property
    def IsAvailable(self):
        return flag("plugged").exists() and time.monotonic() >= self._ready


class Runtime:
    def __init__(self, frame_source_types):
        assert frame_source_types == 1 | 8
        flag("pid").write_text(str(os.getpid()))
        print("An SDK may print what it likes.", flush=True)
        self._sensor, self._mapper = Sensor(), Mapper()
        self._colour, self._depth = np.zeros(1080 * 1920 * 4, np.uint8), np.zeros(424 * 512, np.uint16)
        self._last_color_frame_time = self._last_color_frame_access = now = time.time()
        self._last_depth_frame_time = self._last_depth_frame_access = now
        threading.Thread(target=self._stream, daemon=True).start()

    def _stream(self):
        colour, depth = scene()
        while True:
            time.sleep(0.06)
            if self._sensor.IsAvailable:
                self._colour, self._last_color_frame_time = colour, time.time()
                time.sleep(0.006)
                self._depth, self._last_depth_frame_time = depth, time.time()

    def has_new_color_frame(self):
        return self._last_color_frame_time > self._last_color_frame_access

    def has_new_depth_frame(self):
        return self._last_depth_frame_time > self._last_depth_frame_access

    def get_last_color_frame(self):
        self._last_color_frame_access = time.time()
        return self._colour.copy()

    def get_last_depth_frame(self):
        self._last_depth_frame_access = time.time()
        return self._depth.copy()

    def close(self):
        flag("closed").touch()


def usb_devices():
    """What Windows' configuration manager lists: names that each end in a zero, and one more zero."""
    kinect = "USB\\VID_045E&PID_02C4\\012345\0" * flag("plugged").exists()
    return f"USB\\ROOT_HUB30\\4&1\0{kinect}\0"


def list_size(length, _bus, _flags):
    length.contents.value = len(usb_devices())
    return 0


def list_names(_bus, names, _length, _flags):
    names[:] = usb_devices()
    return 0


def install():
    package = sys.modules["pykinect2024"] = ModuleType("pykinect2024")
    package.PyKinectRuntime = SimpleNamespace(PyKinectRuntime=Runtime)
    package.PyKinect2024 = SimpleNamespace(
        FrameSourceTypes_Color=1, FrameSourceTypes_Depth=8, _CameraSpacePoint=CameraSpacePoint
    )
    manager = SimpleNamespace(CM_Get_Device_ID_List_SizeW=list_size, CM_Get_Device_ID_ListW=list_names)
    ctypes.WinDLL = {"cfgmgr32": manager}.get
