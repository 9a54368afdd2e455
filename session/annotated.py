"""A session as a video with the overlay, at the true speed and with the source's sound."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer, OutputContainer
from av.filter import Graph

from ..capture.video import open_file
from ..config import EyelineError
from ..pipeline import draw
from ..pipeline.places import pixels_of
from ..pipeline.sizes import resized
from .footage import Footage, source_file
from .job import Job
from .reading import Moment, Session
from .video import VideoWriter

RATE, LAYOUT = 48_000, "stereo"
MARGIN, HOLD_S, CELLS = 0.25, 1.0, (3, 3)
# A head that was not found is taken to be in the square at the top of its body's box.
HEADS = """
SELECT min(coalesce(head_x, box_x)), min(coalesce(head_y, box_y)), max(coalesce(head_x + head_w, box_x + box_w)),
    max(coalesce(head_y + head_h, box_y + min(box_w, box_h)))
FROM frames JOIN people USING (frame)
WHERE time BETWEEN ?2 AND ?3
    AND (frame = ?1 OR person NOT IN (SELECT person FROM people WHERE frame = ?1 AND head_x IS NOT NULL))
GROUP BY person
"""


def video(job: Job) -> None:
    session, camera = job.session, job.session.moment_at(0).camera
    size = camera.width + camera.width % 2, camera.height + camera.height % 2
    with ExitStack() as stack:
        footage = stack.enter_context(closing(Footage(session)))
        writer = stack.enter_context(closing(VideoWriter(job.path, size, session.manifest.fps, final=True)))
        stack.enter_context(writer.writing())
        sound = _sound_of(session, writer.container, stack)
        gaps, shown = session.gaps[::-1], None
        for moment in job.moments():
            if gaps and gaps[-1].start < moment.time and shown is not None:
                writer.add(_as_down(shown), gaps.pop().start)
            image = footage.picture(moment).image
            scene = session.scene(moment, _blurred(image, session, moment) if job.blur else image)
            writer.add(shown := draw(scene, None, size, session.names), moment.time)
            if sound:
                sound.copy(moment.time)
        if sound:
            sound.copy(session.duration, last=True)


def _as_down(image: np.ndarray) -> np.ndarray:
    dark, height = image // 4, image.shape[0]
    cv2.putText(dark, "Source down", (height // 16, height // 8), (255, 255, 255), cv2.FontFace("sans"), height // 16)
    return dark


def _blurred(image: np.ndarray, session: Session, moment: Moment) -> np.ndarray:
    """Ignored people and regions count too, and so does a place where someone was just seen or is about to be."""
    image = image.copy()
    heads = np.array(session.store.query(HEADS, moment.number, moment.time - HOLD_S, moment.time + HOLD_S))
    regions = (
        pixels_of(region.area, moment.camera)
        for region in (*session.settings.ignore, *session.manifest.settings.ignore)
    )
    for box in [*heads, *([x, y, x + width, y + height] for x, y, width, height in regions)]:
        margin = MARGIN * min(box[2] - box[0], box[3] - box[1])
        left, top, right, bottom = np.add(box, (-margin, -margin, margin + 1, margin + 1)).clip(min=0).astype(int)
        if (part := image[top:bottom, left:right]).size:
            part[:] = resized(cv2.resize(part, CELLS, interpolation=cv2.INTER_AREA), (part.shape[1], part.shape[0]))
    return image


def _sound_of(session: Session, out: OutputContainer, stack: ExitStack) -> _Sound | None:
    try:
        path: Path = source_file(session)
        source = stack.enter_context(open_file(path))
    except EyelineError, av.FFmpegError, OSError:  # A live source, or a folder.
        return None
    if not source.streams.audio or not source.streams.video:
        return None
    with open_file(path) as again:
        first = next(again.decode(video=0)).time or 0.0
    return _Sound(source, out, first + session.manifest.offset)


class _Sound:
    """The first sound track as AAC, with the source's time `origin` as 0."""

    def __init__(self, source: InputContainer, out: OutputContainer, origin: float) -> None:
        self._out, self._stream = out, out.add_stream("aac", RATE, layout=LAYOUT)
        self._frames, self._time = self._read(source, origin), 0.0

    def copy(self, until: float, *, last: bool = False) -> None:
        while self._time < until and (frame := next(self._frames, None)):
            self._time = (frame.time or 0.0) + frame.samples / RATE
            self._out.mux(self._stream.encode(frame))
        if last:
            self._out.mux(self._stream.encode())

    @staticmethod
    def _read(source: InputContainer, origin: float) -> Iterator[av.AudioFrame]:
        """The resampler fills holes in the sound, and trims or pads its start."""
        stream, graph = source.streams.audio[0], Graph()
        graph.link_nodes(
            graph.add_abuffer(template=stream),
            graph.add("asetpts", f"PTS-({origin})/TB"),
            graph.add("aresample", f"{RATE}:async=1:min_hard_comp=0.02:first_pts=0"),
            graph.add("aformat", f"sample_fmts=fltp:channel_layouts={LAYOUT}"),
            graph.add("abuffersink"),
        ).configure()
        for packet in source.demux(stream):
            with suppress(av.InvalidDataError, av.BlockingIOError, av.EOFError):
                for frame in stream.decode(packet):
                    graph.push(frame)
                while isinstance(ready := graph.pull(), av.AudioFrame):
                    yield ready
