"""One budget of threads for all libraries.

It is kept as OpenCV's number of threads, which the networks, the stages and the decoder ask for. Kernels start no
threads of their own.
"""

from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import cv2

from .settings import Settings


def cores(settings: Settings) -> int:
    """How many Eyeline may use. OpenCV's count heeds a container's limit."""
    return settings.run.cores or cv2.getNumberOfCPUs()


def share_cores(threads: int) -> None:
    """Let each pipeline that is made from now on use that many."""
    cv2.setNumThreads(threads)


def threads() -> int:
    return cv2.getNumThreads()


class _AtOnce(Executor):
    def submit[T](self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        done = Future[T]()
        done.set_result(work(*arguments, **options))
        return done


def helper(name: str) -> Executor:
    """One more thread. On a budget of one the caller does the work, since handing it over would only cost time."""
    return ThreadPoolExecutor(1, name) if threads() > 1 else _AtOnce()
