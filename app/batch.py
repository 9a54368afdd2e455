"""`eyeline analyze`: which sources there are, where each is worked on, and the table at the end."""

import logging
import math
import multiprocessing
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click

from ..capture.addresses import without_secrets
from ..capture.opening import reader_for, videos_in
from ..config import EyelineError, Settings
from ..config.threads import cores, share_cores
from .analyze import Outcome, Task, analyze
from .console import Stop, columns, progress, say, terminal

POLL_S, CONNECT_S = 0.1, 10
_worker: tuple[Stop, Any]  # In a worker: what stops it, and the count of all workers' frames.


def analyze_all(
    names: Sequence[str],
    out: Path,
    settings: Settings,
    *,
    right: str | None = None,
    video: bool = False,
    scheduler: str | None = None,
) -> int:
    """Carries on past a bad source, and returns the exit status."""
    names = [each for name in names for each in [*map(str, videos_in(Path(name)))] or [name]]
    if right is not None and len(names) > 1:
        raise EyelineError("--right goes with one source, the left view")
    tasks, outcomes = dict[str, Task](), list[Outcome]()

    def note(outcome: Outcome) -> None:
        outcomes.append(outcome)
        for message in outcome.messages:
            say(message)
        if outcome.summary and len(names) == 1:
            click.echo(outcome.summary)

    for name in names:
        try:
            reader = reader_for(name, settings)
        except EyelineError as error:
            note(Outcome(Path(without_secrets(name)).name, "failed", (f"Error: {error}",)))
            continue
        task = Task(name, reader.name, reader.path, out / reader.stem, settings.of(*reader.titles), right, video)
        if video and not task.settings.session.pictures:
            raise EyelineError("--video would put pictures into a session of numbers only; export the video elsewhere")
        if (other := tasks.setdefault(reader.stem.casefold(), task)) is not task:
            raise EyelineError(f"{other.title} and {task.title} would share {task.folder}: give each its own --out")
    with terminal() as stop:
        listed = list(tasks.values())
        if scheduler:
            found = _on_a_cluster(listed, scheduler, stop)
        elif len(listed) > 1 and (cores(settings) > 1 or not all(task.path for task in listed)):
            found = _in_processes(listed, cores(settings), stop)
        else:
            found = (analyze(task, stop) for task in listed if not stop.signal)
        for outcome in found:
            note(outcome)
    if len(names) > 1:
        click.echo(_table(outcomes, len(names)))
    return 128 + stop.signal if stop.signal else int(any(outcome.state == "failed" for outcome in outcomes))


def _table(outcomes: list[Outcome], wanted: int) -> str:
    rows = [["session", "result", "frames", "seconds", "people", "looks"]]
    for outcome in sorted(outcomes, key=lambda outcome: outcome.name.casefold()):
        rows.append([click.format_filename(outcome.name), outcome.state, *(outcome.figures or ("-",) * 4)])
    left = wanted - sum(outcome.state != "stopped" for outcome in outcomes)
    return "\n".join(
        columns(rows, texts=2) + [f"{left} not finished; the same command goes on with those."] * bool(left)
    )


def _gathered(
    futures: dict[Any, Task], stop: Stop, halt: Callable[[], object], frames: Callable[[], int | None]
) -> Iterator[Outcome]:
    """The outcomes as they come, with a bar."""
    with progress(total=len(futures), unit=" sources", smoothing=0) as bar:
        while futures:
            if stop.signal:
                halt()
            for future in [future for future in futures if future.done()]:
                task = futures.pop(future)
                try:
                    yield future.result()
                except Exception as error:
                    if not stop.signal:
                        message = f"Error: the work on {task.title} ended: {str(error) or 'it was cancelled'}"
                        yield Outcome(task.folder.name, "failed", (message,))
                bar.n += 1
            if (count := frames()) is not None:
                bar.set_postfix_str(f"{count:,} frames", refresh=False)
            bar.update(0)
            time.sleep(POLL_S * bool(futures))


def _in_processes(tasks: list[Task], budget: int, stop: Stop) -> Iterator[Outcome]:
    """Each worker has a pool of its own, so that a file which crashes a decoder costs no other file."""
    context = multiprocessing.get_context("spawn")
    count = max(min(budget, len(tasks)), sum(not task.path for task in tasks))  # Live sources cannot wait their turn.
    halt, frames = context.Event(), context.Value("q", 0)
    idle: queue.SimpleQueue[ProcessPoolExecutor] = queue.SimpleQueue()

    def worker() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, context, _start_worker, (max(budget // count, 1), halt, frames))

    def run(task: Task) -> Outcome:
        pool = idle.get()
        try:
            return pool.submit(_work, task).result()
        except BrokenExecutor:
            pool = worker()
            if stop.signal:
                return Outcome(task.folder.name, "stopped")
            raise RuntimeError("its process crashed or was killed") from None
        finally:
            idle.put(pool)

    def halted() -> None:
        halt.set()
        threads.shutdown(wait=False, cancel_futures=True)

    for _ in range(count):
        idle.put(worker())
    with ThreadPoolExecutor(count) as threads:
        largest_first = sorted(tasks, key=lambda task: -task.path.stat().st_size if task.path else -math.inf)
        try:
            yield from _gathered(
                {threads.submit(run, task): task for task in largest_first}, stop, halted, lambda: frames.value
            )
        finally:
            halted()
    for _ in range(count):
        idle.get().shutdown()


def _start_worker(threads: int, halt: Any, frames: Any) -> None:
    global _worker
    _worker = (stop := Stop()), frames
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent passes it on.
    share_cores(threads)

    def heed_the_parent() -> None:
        while (parent := multiprocessing.parent_process()) and parent.is_alive():
            if halt.is_set():
                stop.signal = signal.SIGINT
                stop.now()
            parent.join(POLL_S)
        os._exit(1)

    threading.Thread(target=heed_the_parent, daemon=True).start()


def _work(task: Task) -> Outcome:
    stop, frames = _worker

    def counted() -> None:
        with frames.get_lock():
            frames.value += 1

    return analyze(task, stop, counted)


def _on_a_cluster(tasks: list[Task], address: str, stop: Stop) -> Iterator[Outcome]:
    """The scheduler gives the task of a worker that dies to another, which starts that session again."""
    try:
        from distributed import Client
    except ImportError:
        raise EyelineError("--scheduler needs Dask: pip install distributed") from None
    if live := next((task for task in tasks if not task.path), None):
        raise EyelineError(f"a cluster takes files only, and {live.title} is none")
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Its tracebacks repeat what the tasks report.
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EyelineError(f"cannot reach the scheduler {address}: {error}") from None
    with client:
        futures = {client.submit(_remote, task, Path.cwd(), pure=False): task for task in tasks}
        yield from _gathered(futures, stop, lambda: client.cancel(list(futures)), lambda: None)


def _remote(task: Task, home: Path) -> Outcome:
    share_cores(1)
    return analyze(task.seen_from(home), Stop(), lambda: None)
