"""Times one peer, and prints its milliseconds a frame. It runs in the peers' environment, and imports no Eyeline.

Its arguments are `yolo` or `mediapipe`, a video, and a folder to keep the YOLO network in.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "ORT_DISABLE_TELEMETRY": "1"}
import cv2
import numpy as np

FRAMES, WARMING = 60, 5


def yolo(home: Path) -> Callable[[np.ndarray], object]:
    """The network alone, with no preparing and no decoding of masks. Its time does not depend on its random weights."""
    import onnxruntime

    if not (path := home / "yolo26n-seg.onnx").exists():
        os.environ["YOLO_CONFIG_DIR"] = str(home)
        os.chdir(home)
        from ultralytics import YOLO

        YOLO("yolo26n-seg.yaml").export(format="onnx", imgsz=(480, 640), simplify=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cv2.getNumberOfCPUs()
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    given = {session.get_inputs()[0].name: np.random.default_rng(0).random((1, 3, 480, 640), np.float32)}
    return lambda _: session.run(None, given)


def mediapipe(_: Path) -> Callable[[np.ndarray], object]:
    """Pose with its mask, following one person."""
    import mediapipe

    return mediapipe.solutions.pose.Pose(enable_segmentation=True).process


def main(name: str, video: str, home: str) -> None:
    player = cv2.VideoCapture(video)
    images = [cv2.cvtColor(player.read()[1], cv2.COLOR_BGR2RGB) for _ in range(WARMING + FRAMES)]
    run = {"yolo": yolo, "mediapipe": mediapipe}[name](Path(home))
    for image in images[:WARMING]:
        run(image)
    start = time.perf_counter()
    for image in images[WARMING:]:
        run(image)
    print(1000 * (time.perf_counter() - start) / FRAMES)


if __name__ == "__main__":
    main(*sys.argv[1:])
