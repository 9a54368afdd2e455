"""The two shipped networks. `training/nets` says what their outputs mean."""

import os
from functools import cache
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from ..config.threads import threads

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or importing it stores an id for this computer, and reports to Microsoft.
import onnxruntime

MOST_THREADS = {"person": 4, "head": 1}
# CUDA comes with onnxruntime-gpu. Other providers compile for each picture size, or take one caller at a time.
PROVIDERS: dict[str, dict[str, str]] = {
    "CUDAExecutionProvider": {"cudnn_conv_algo_search": "HEURISTIC"},
    "CPUExecutionProvider": {},
}


@cache
def _session(name: str, count: int) -> Any:
    onnxruntime.disable_telemetry_events()  # For a program that had imported it before.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = count
    options.enable_mem_pattern = False  # It would keep a plan for each of the many input sizes.
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Other stages need the cores between runs.
    path = Path(__file__).parent / "weights" / f"{name}.onnx"
    providers = [item for item in PROVIDERS.items() if item[0] in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(path, options, providers=providers)


def run_net(name: Literal["person", "head"], images: np.ndarray) -> list[np.ndarray]:
    """A net's outputs for (N, H, W, 3) BGR images. It takes BGRA, which is quicker."""
    session = _session(name, min(max(threads() - 1, 1), MOST_THREADS[name]))  # The other stages keep a core.
    rows = cv2.cvtColor(images.reshape(-1, *images.shape[2:]), cv2.COLOR_BGR2BGRA)
    return session.run(None, {"image": rows.reshape(*images.shape[:3], 4)})
