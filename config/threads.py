"""One budget of threads for all libraries.

It is kept as OpenCV's number of threads, which the networks, the stages and the decoder ask for. Kernels start no
threads of their own.
"""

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
