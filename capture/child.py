"""The script that runs a sensor's driver in a process of its own. `capture.driver_process` is the other end.

A driver is a generator function in a file that, like this one, imports nothing of Eyeline's, so that it starts fast.
It yields dicts of arrays and JSON values, or None while it waits. Each dict becomes a line of JSON on standard output,
with its arrays in shared memory. A byte on standard input says that the memory is free again; the end of the input
says that the parent has closed the sensor, or died.
"""

import faulthandler
import json
import mmap
import os
import runpy
import sys
import threading
import time
from contextlib import closing
from typing import Any

import numpy as np

MEMORY_BYTES = 48 << 20
GRACE_S = 0.5
ALIGNMENT = 64


def attach(memory: int | str) -> mmap.mmap:
    """The shared memory, by its name on Windows and by its file descriptor elsewhere."""
    if sys.platform == "win32":
        return mmap.mmap(-1, MEMORY_BYTES, tagname=str(memory))
    else:  # noqa: RET505 (the type checker needs the branch)
        return mmap.mmap(int(memory), MEMORY_BYTES)


def pack(message: dict[str, Any], memory: mmap.mmap) -> dict[str, Any]:
    values, places, offset = {}, {}, 0
    for name, value in message.items():
        if isinstance(value, np.ndarray):
            if offset + value.nbytes > MEMORY_BYTES:
                raise RuntimeError(f"a frame is over the limit of {MEMORY_BYTES >> 20} MB")
            np.ndarray(value.shape, value.dtype, memory, offset)[...] = value
            places[name] = value.shape, value.dtype.str, offset
            offset += -(-value.nbytes // ALIGNMENT) * ALIGNMENT
        else:
            values[name] = value
    return {"values": values, "places": places}


def unpack(packed: dict[str, Any], memory: mmap.mmap) -> dict[str, Any]:
    """The message, whose arrays are views of the memory."""
    places = packed["places"].items()
    return packed["values"] | {name: np.ndarray(shape, kind, memory, offset) for name, (shape, kind, offset) in places}


def _listen(free: threading.Semaphore, ending: threading.Event) -> None:
    while os.read(0, 1):
        free.release()
    ending.set()
    free.release()
    time.sleep(GRACE_S)
    os._exit(0)


def _watch(patience_s: float) -> None:
    """An SDK that hangs with the interpreter's lock would stop `_listen` too. This timer fires without the lock."""
    while True:
        faulthandler.dump_traceback_later(patience_s + GRACE_S, exit=True)
        time.sleep(GRACE_S)


def main(order: dict[str, Any]) -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What an SDK prints must not mix with the replies.
    sys.path[:] = order["path"]
    free, ending = threading.Semaphore(), threading.Event()
    threading.Thread(target=_listen, args=(free, ending), daemon=True).start()
    threading.Thread(target=_watch, args=(order["patience_s"],), daemon=True).start()
    try:
        memory = attach(order["memory"])
        with closing(runpy.run_path(order["file"])[order["function"]](**order["arguments"])) as messages:
            for message in messages:
                if message is not None:
                    free.acquire()
                if ending.is_set():
                    break
                if message is not None:
                    print(json.dumps(pack(message, memory)), file=replies)
        print(json.dumps({"end": True}), file=replies)
    except Exception as error:
        print(json.dumps({"error": " ".join(str(error).split()) or type(error).__name__}), file=replies)
    finally:
        os._exit(0)  # An SDK's destructors can hang.


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
