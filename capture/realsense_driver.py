"""RealSense cameras and recordings through pyrealsense2. It runs under `child.py`, and imports nothing of Eyeline's."""

import queue
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

try:
    import pyrealsense2 as rs
except ImportError as error:
    if "libusb" in str(error) or "libudev" in str(error):
        advice = "pyrealsense2 needs libusb and libudev; on Debian or Ubuntu: sudo apt install libusb-1.0-0 libudev1"
    elif not isinstance(error, ModuleNotFoundError):
        advice = f"pyrealsense2 does not load ({error}); reinstall it"
    elif sys.platform == "darwin":
        advice = "pyrealsense2 has no release for macOS; build it from librealsense's source, or use Linux or Windows"
    else:
        advice = "pyrealsense2 is not installed; in Eyeline's folder run: pip install '.[realsense]'"
    raise RuntimeError(advice) from None

type Message = dict[str, Any]
WAIT_S = 0.1
FRAMES_AHEAD, USUAL_FPS = 3, 30
PAIRING_SHARE = 0.75  # Of the depth's interval. Over a half, since a camera's two sensors stamp with different delays.
LAST_STRETCH_S, SHORTFALL_S, CLOCK_JUMP_S = 0.5, 2.0, 1.0


def attached() -> Iterator[Message]:
    yield {f"realsense:{serial}": name for serial, name in _cameras(rs.context()).items()}


def live(serial: str | None, width: int, height: int, fps: int) -> Iterator[Message | None]:
    context = rs.context()
    cameras = _cameras(context)  # Starting without one would block for 15 s.
    if not cameras:
        raise RuntimeError("no RealSense camera is attached; plug one into a USB 3 port (see `eyeline devices`)")
    if serial is not None and serial not in cameras:
        raise RuntimeError(f"no camera has that serial number; attached: {', '.join(cameras)}")
    serial = serial or next(iter(cameras))
    pipeline = rs.pipeline(context)
    for mode in ((width, height, fps), (width, height, 0), (0, 0, fps), (0, 0, 0)):  # Zero leaves it to the SDK.
        config = rs.config()
        config.enable_device(serial)
        config.enable_stream(rs.stream.color, *mode[:2], rs.format.rgb8, mode[2])
        config.enable_stream(rs.stream.depth, rs.format.z16, mode[2])
        if config.can_resolve(rs.pipeline_wrapper(pipeline)):
            break
    else:
        raise RuntimeError(f"{cameras[serial]} does not offer both colour and depth")
    try:
        profile = pipeline.start(config)
    except RuntimeError as error:
        raise RuntimeError(f"it is in use or not permitted ({error})") from None
    try:
        yield {"fps": profile.get_stream(rs.stream.color).fps(), "serial": serial}
        limit_s = PAIRING_SHARE / profile.get_stream(rs.stream.depth).fps()
        aligner, waiting, sent = _Aligner(profile.get_device()), None, None
        while True:
            arrived, frames = pipeline.try_wait_for_frames(round(1000 * WAIT_S))
            if not arrived:
                yield None
                continue
            # A set is the newest frame of each stream, so a colour frame can come again with a better partner.
            colour, depth = frames.get_color_frame(), frames.get_depth_frame()
            if waiting is not None and waiting.frame_number != colour.frame_number:
                yield aligner.message(waiting, None)
            waiting = None
            if colour.frame_number != sent:
                if abs(_lead(depth, colour)) > limit_s:
                    waiting = colour
                else:
                    sent = colour.frame_number
                    yield aligner.message(colour, depth)
    finally:
        pipeline.stop()


def recording(file: str) -> Iterator[Message | None]:
    colours, depths = _Track(file, rs.stream.color, "colour"), _Track(file, rs.stream.depth, "depth")
    try:
        extrinsics = depths.profile.get_extrinsics_to(_find(depths.playback, rs.stream.color)[1])
    except RuntimeError:
        raise RuntimeError("it does not say where its colour camera is from its depth camera") from None
    depths.profile.register_extrinsics_to(colours.profile, extrinsics)
    fps = colours.profile.fps() or USUAL_FPS
    yield {"fps": fps, "length": round(colours.duration_s * fps) or None}
    limit_s = PAIRING_SHARE / (depths.profile.fps() or USUAL_FPS)
    aligner, later, count, with_depth = _Aligner(depths.playback), depths.frames(), 0, 0
    depth, following = next(later, None), next(later, None)
    for colour in colours.frames():
        while following is not None and (
            abs(_lead(following, colour)) <= abs(_lead(depth, colour)) or limit_s < -_lead(depth, colour) < CLOCK_JUMP_S
        ):
            depth, following = following, next(later, None)
            if abs(_lead(depth, colour)) > limit_s:
                yield None
        near = depth is not None and abs(_lead(depth, colour)) <= limit_s
        count, with_depth = count + 1, with_depth + near
        yield aligner.message(colour, depth if near else None)
    if not count:
        raise RuntimeError("it holds no colour frame that can be read")
    if colours.duration_s - colours.reached_s > SHORTFALL_S + 1 / fps:
        yield {"warning": f"its colour breaks off after {colours.reached_s:.1f} of {colours.duration_s:.1f} s"}
    elif with_depth < count / 2:
        yield {"warning": f"only {with_depth} of its {count} colour frames have a depth frame near in time"}


class _Track:
    """Every frame of one stream of a recording.

    Each stream has a player of its own. One player starts to read when its first sensor starts, and drops the other's
    frames until that has started too; and a pipeline's sets repeat some frames and leave others out.
    """

    def __init__(self, file: str, stream: Any, word: str) -> None:
        self._context = rs.context()
        try:
            self.playback = self._context.load_device(file)
        except RuntimeError as error:
            cause = str(error).rpartition(": ")[2][:160]
            raise RuntimeError(f"it is not a RealSense recording, or it is damaged ({cause})") from None
        self.playback.set_real_time(False)
        self._sensor, self.profile = _find(self.playback, stream)
        if self.profile is None:
            raise RuntimeError(f"it has no {word} stream; record both colour and depth")
        self.duration_s, self.reached_s = self.playback.get_duration().total_seconds(), 0.0
        self._queue: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._room = threading.Semaphore(FRAMES_AHEAD)

    def frames(self) -> Iterator[Any]:
        self.playback.set_status_changed_callback(self._on_status)
        self._sensor.open(self.profile)
        self._sensor.start(self._on_frame)
        last = None
        while (frame := self._queue.get()) is not None:
            self._room.release()
            if (frame.frame_number, frame.timestamp) != last:
                last = frame.frame_number, frame.timestamp
                yield frame

    def _on_frame(self, frame: Any) -> None:
        frame.keep()  # Takes it out of the SDK's pool, which ends the playback when it runs dry.
        self.reached_s = max(self.reached_s, self.playback.get_position() / 1e9)
        # At the end of the file the player discards what is not taken within 10 s, so the last frames do not wait.
        while not self._room.acquire(timeout=WAIT_S):
            if self.duration_s - self.playback.get_position() / 1e9 < LAST_STRETCH_S:
                break
        self._queue.put(frame)

    def _on_status(self, status: Any) -> None:
        if status == rs.playback_status.stopped:
            self._queue.put(None)


class _Aligner:
    """Turns a colour frame and its depth frame into a message, with the depth as the colour camera sees it."""

    def __init__(self, device: Any) -> None:
        self._unit_m = _find(device, rs.stream.depth)[0].get_option(rs.option.depth_units)
        self._align, self._sets, pair = rs.align(rs.stream.color), rs.frame_queue(1), list[Any]()
        self._pair, self._previous, self._offset_s = pair, None, 0.0
        self._join = rs.processing_block(lambda _, source: source.frame_ready(source.allocate_composite_frame(pair)))
        self._join.start(self._sets)

    def message(self, colour: Any, depth: Any) -> Message:
        profile = colour.profile.as_video_stream_profile()
        lens = profile.get_intrinsics()
        previous, self._previous = self._previous, colour
        if previous is not None:  # This is zero unless the SDK has changed clocks, as it can soon after the start.
            self._offset_s += _lead(colour, previous) - (colour.timestamp - previous.timestamp) / 1000
        message = {
            "stamp": colour.timestamp / 1000 + self._offset_s,
            "colour": np.asarray(colour.get_data()),
            "format": profile.format().name,
            "camera": _camera(lens),
        }
        if depth is not None:
            self._pair[:] = depth, colour
            self._join.invoke(depth)
            # The array is a view of the frame, which must last until the message is sent.
            self._aligned = self._align.process(self._sets.wait_for_frame().as_frameset()).get_depth_frame()
            unit_m = depth.as_depth_frame().get_units() or self._unit_m
            message |= {"depth": np.asarray(self._aligned.get_data()), "unit_m": unit_m}
        return message


def _camera(lens: Any) -> Message | None:
    """The SDK projects with all three Brown-Conrady models as OpenCV does, whatever their names suggest."""
    if not (lens.fx > 0 and lens.fy > 0):
        return None
    fisheye = lens.model == rs.distortion.kannala_brandt4
    known = "brown_conrady" in lens.model.name and any(lens.coeffs)
    distortion = lens.coeffs[:4] if fisheye else lens.coeffs if known else []
    return {"fx": lens.fx, "fy": lens.fy, "cx": lens.ppx, "cy": lens.ppy, "distortion": distortion, "fisheye": fisheye}


def _lead(one: Any, other: Any) -> float:
    """Seconds by which one frame is later than the other. On different clocks, their arrivals stand in."""
    arrival = rs.frame_metadata_value.time_of_arrival
    if one.frame_timestamp_domain != other.frame_timestamp_domain and all(
        frame.supports_frame_metadata(arrival) for frame in (one, other)
    ):
        return (one.get_frame_metadata(arrival) - other.get_frame_metadata(arrival)) / 1000
    return (one.timestamp - other.timestamp) / 1000


def _find(device: Any, stream: Any) -> tuple[Any, Any]:
    """The sensor that has this stream, and the stream's profile."""
    pairs = ((sensor, profile) for sensor in device.query_sensors() for profile in sensor.get_stream_profiles())
    return next((pair for pair in pairs if pair[1].stream_type() == stream), (None, None))


def _cameras(context: Any) -> dict[str, str]:
    """Names by serial number. The SDK also lists plain webcams, and cameras in recovery mode, which have none."""
    serial, name = rs.camera_info.serial_number, rs.camera_info.name
    found = {each.get_info(serial): each.get_info(name) for each in context.query_devices() if each.supports(serial)}
    return {number: model for number, model in sorted(found.items()) if model != "Platform Camera"}
