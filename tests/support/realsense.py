"""A camera made with the RealSense SDK's software device, and recordings of it."""

import os
import threading
import time
from pathlib import Path

import numpy as np
import pyrealsense2 as rs

WIDTH, HEIGHT, FOCAL, CENTRE = 160, 120, 300.0, (81.0, 58.0)
UNIT_M, OFFSET_M = 0.00025, 0.05
BYTES = {"z16": 2, "rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4, "yuyv": 2, "y8": 1, "raw16": 2}


def lens(model="none", coefficients=(0,) * 5):
    made = rs.intrinsics()
    made.width, made.height, made.fx, made.fy, (made.ppx, made.ppy) = WIDTH, HEIGHT, FOCAL, FOCAL, CENTRE
    made.model, made.coeffs = getattr(rs.distortion, model), list(coefficients)
    return made


def colour_of(number):
    """RGB: red counts the frames."""
    return np.full((HEIGHT, WIDTH, 3), (number % 256, 100, 200), np.uint8)


def depth_of(number):
    """A patch at 1 m, before a wall that is 2 m and a millimetre for each frame away. The top rows are a hole."""
    metres = np.full((HEIGHT, WIDTH), 2 + number % 256 / 1000)
    metres[40:80, 40:80], metres[:20] = 1, 0
    return np.round(metres / UNIT_M).astype(np.uint16)


class SoftwareCamera:
    def __init__(self, serial="123", colour_format="rgb8", colour_lens=None, streams=("depth", "color")):
        self.device, self.sensors, self.profiles = rs.software_device(), {}, {}
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.device.register_info(rs.camera_info.name, "Software camera")
        for name in streams:
            stream, kind = rs.video_stream(), "z16" if name == "depth" else colour_format
            stream.type, stream.uid = getattr(rs.stream, name), 2 * int(serial) + (name == "depth")
            stream.fmt, stream.bpp = getattr(rs.format, kind), BYTES[kind]
            stream.width, stream.height, stream.fps = WIDTH, HEIGHT, 30
            stream.intrinsics = colour_lens if name == "color" and colour_lens else lens()
            self.sensors[name] = self.device.add_sensor(name)
            self.profiles[name] = self.sensors[name].add_video_stream(stream, True)
        if "depth" in streams:
            self.sensors["depth"].add_read_only_option(rs.option.depth_units, UNIT_M)
        if len(streams) == 2:
            offset = rs.extrinsics()
            offset.rotation, offset.translation = np.eye(3).ravel().tolist(), [OFFSET_M, 0, 0]
            self.profiles["depth"].register_extrinsics_to(self.profiles["color"], offset)

    def push(self, name, number, seconds, pixels=None, domain="hardware_clock", arrival=None):
        pixels = (depth_of if name == "depth" else colour_of)(number) if pixels is None else pixels
        frame = rs.software_video_frame()
        frame.pixels, frame.stride, frame.bpp = pixels, pixels[0].nbytes, pixels[0, 0].nbytes
        frame.timestamp, frame.domain = 1000 * seconds, getattr(rs.timestamp_domain, domain)
        frame.frame_number, frame.depth_units = number, UNIT_M
        frame.profile = self.profiles[name].as_video_stream_profile()
        if arrival is not None:
            self.sensors[name].set_metadata(rs.frame_metadata_value.time_of_arrival, round(1000 * arrival))
        self.sensors[name].on_video_frame(frame)


def pairs(count):
    return [(name, number, 50 + number / 30) for number in range(1, count + 1) for name in ("depth", "color")]


def record(path, pushes, pause_s=0.0, **options):
    """Each of `pushes` is the arguments of one `SoftwareCamera.push`."""
    camera = SoftwareCamera(**options)
    recorder = rs.recorder(str(path), camera.device)
    for name, sensor in camera.sensors.items():
        sensor.open(camera.profiles[name])
        sensor.start(lambda frame: frame.keep())  # The SDK's pool would drop frames when the disk is slow.
    for push in pushes:
        camera.push(*push)
        time.sleep(pause_s)
    recorder.pause()  # It returns when all before it is written.
    for sensor in camera.sensors.values():
        sensor.stop()
        sensor.close()
    del recorder
    return path


def plug_in():
    """Make the SDK find a camera for each file in the folder $CAMERAS, streaming for as long as its file is there."""
    context, kept = rs.context(), []  # A context forgets a software device unless someone holds its entry.
    context.set_devices_changed_callback(lambda change: kept.append(change.get_new_devices()))
    rs.context = lambda: context

    def stream(camera, file):
        number = 0
        while file.exists():
            number += 1
            for name in ("color", "depth"):
                camera.push(name, number, 50 + number / 30)
            time.sleep(1 / 30)
        threading.Event().wait()

    for file in Path(os.environ["CAMERAS"]).iterdir():
        camera = SoftwareCamera(file.name)
        camera.device.add_to(context)
        threading.Thread(target=stream, args=(camera, file), daemon=True).start()
