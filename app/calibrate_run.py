"""`eyeline calibrate camera` and `stereo`: gathers views of a board from sources, then judges and stores the result."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

import click
import cv2
import numpy as np
from tqdm import tqdm

from ..calibration.files import calibration_text
from ..calibration.pictures import report_picture
from ..calibration.result import Result
from ..calibration.views import Collector
from ..capture import Frame, Source
from ..capture.geometry import Geometry
from ..capture.opening import views_of
from ..config import EyelineError, Settings
from .calibrate_feed import Progress
from .calibrate_files import Take
from .console import say, terminal
from .destination import Destination
from .server import Server

MOST_FRAMES, MOST_NAMES = 400, 8  # Of each video, spread over its length; and in one message.
RETRY_S = 3.0
NOMINAL = Settings.model_validate({"camera": {"fov": 60}, "stereo": {"baseline": 0.1}})  # A source needs some rig.


class Calibration:
    def __init__(self, collector: Collector, square_m: float, destination: Destination, settings: Settings) -> None:
        self._collector, self._square_m, self._destination, self._settings = collector, square_m, destination, settings
        self._unread: EyelineError | None = None

    def run(self, takes: Sequence[Take]) -> None:
        with terminal() as stop:
            for take in tqdm(takes, "Finding the board", unit="image", leave=False, disable=len(takes) == 1 or None):
                if take.is_photo:
                    self._photo(take)
                else:
                    with self._open(take) as source:
                        stop.watch(source)
                        if source.live and len(takes) > 1:
                            raise EyelineError(f"{source.name} is live, so it must be the only source")
                        if source.live:
                            return self._live(source)
                        self._video(source)
                if stop.signal:
                    raise click.Abort
        return self._store(self._solve())

    def _open(self, take: Take) -> Source:
        reader = views_of(take.source, take.right, self._settings)
        stereo = take.right is not None or self._settings.stereo.side_by_side
        return Source(reader, Geometry(NOMINAL, stereo=True) if stereo else Geometry(Settings()))

    def _images(self, frame: Frame) -> list[np.ndarray] | None:
        """One for each camera, unless the right one is missing."""
        if self._collector.cameras == 1:
            return [frame.image]
        return None if frame.right is None else [frame.image, frame.right]

    def _photo(self, take: Take) -> None:
        name = Path(take.source).name
        try:
            with self._open(take) as source:
                if images := self._images(next(iter(source))):
                    self._collector.add_photo(name, images)
        except EyelineError as error:
            self._unread = error
            self._collector.left_out.append((name, str(error)))

    def _video(self, source: Source) -> None:
        stride = math.ceil((source.length or 1) / MOST_FRAMES)
        for frame in tqdm(source, source.stem, source.length, unit="frame", leave=False, disable=None):
            if (frame.number - 1) % stride == 0 and (images := self._images(frame)):
                self._collector.add_frame(f"{source.stem} at {frame.time:.2f} s", images, frame.time, only_still=False)
        if source.warning:
            say(f"Warning: {source.warning}")

    def _live(self, source: Source) -> None:
        """Goes on until the result can be trusted, or the user ends it."""
        progress = Progress(source, self._collector)
        with Server([progress], self._settings, "calibrate.html") as server:
            server.announce()
            say("Hold the board still in one place after another. Ctrl-C finishes with the views so far.")
            try:
                self._store(self._gather(source, progress) or self._solve(), progress)
                progress.end(f"Saved as {self._destination.path}", saved=True)
            except EyelineError as error:
                progress.end(str(error), saved=False)
                raise

    def _gather(self, source: Source, progress: Progress) -> Result | None:
        untried, tried_at, advised = False, -math.inf, ""
        for frame in source:
            if images := self._images(frame):
                untried |= self._collector.add_frame(f"{frame.time:.1f} s", images, frame.time, only_still=True)
                progress.show(images)
            if untried and progress.complete and time.monotonic() > tried_at + RETRY_S:
                try:
                    result = Result(self._collector.views, self._square_m)
                    if result.swapped or not result.problems:
                        return result
                    progress.problem = result.problems[0]
                except EyelineError as error:
                    progress.problem = str(error)
                untried, tried_at = False, time.monotonic()
            if progress.advice != advised:
                say(advised := progress.advice)
        return None

    def _solve(self) -> Result:
        collector = self._collector
        reasons: dict[str, list[str]] = {}
        for name, reason in collector.left_out + collector.strays:
            reasons.setdefault(reason, []).append(name)
        if not collector.views:
            usual = "it must be sharp and evenly lit, and a chessboard wholly in view with a white border"
            raise self._unread or EyelineError(f"found no board; {collector.finder.hint or usual}")
        for reason, names in reasons.items():
            say(f"Left out {_listed(names)}: {reason}")
        try:
            return Result(collector.views, self._square_m)
        except EyelineError as error:
            hint = collector.finder.hint
            raise EyelineError(f"{error}; {hint}" if hint else str(error)) from None

    def _store(self, result: Result, progress: Progress | None = None) -> None:
        if result.dropped:
            say(f"Dropped {_listed([view.name for view in result.dropped])}: at odds with the other views")
        picture = report_picture(result, self._collector.backdrops)
        if progress:
            progress.report = picture
        png = cv2.imencode(".png", picture)[1].tobytes()
        if result.problems:
            report = self._destination.write_report(png, refused=True)
            say("\n".join([*result.summary(), f"Report: {report}"]))
            raise EyelineError(f"nothing was saved, because {result.problems[0]}")
        notes = {"error_px": round(result.error_px, 4), "views": len(result.fit.views)}
        self._destination.write(calibration_text(result.known, self._destination.path.suffix, notes).encode())
        report = self._destination.write_report(png, refused=False)
        path = self._destination.path
        lines = [*result.summary(), f"Report: {report}", f"Saved. Use it with --calibration {path}"]
        click.echo(click.format_filename("\n".join(lines)))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMES]) + f" and {len(names) - MOST_NAMES} more" * (len(names) > MOST_NAMES)
