"""Runs a sensor's driver in a child process, since only that can be ended when an SDK hangs."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from ..config import EyelineError
from . import child

ENDING_S = child.GRACE_S + 0.2


class DriverProcess:
    """Starts `driver`, which is `module.function` of this folder. Errors begin with `subject`.

    The child is a plain script: `multiprocessing` would run the user's own script again, and leave its shared memory
    behind when killed. It gives up by itself once the SDK has held the interpreter for `patience_s`.
    """

    def __init__(self, driver: str, subject: str, patience_s: float, **arguments: Any) -> None:
        self._subject = subject
        self._replies: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        module, function = driver.split(".")
        order = {
            "file": str(Path(__file__).with_name(f"{module}.py")),
            "function": function,
            "arguments": arguments,
            "path": list(map(str, sys.path)),
            "patience_s": patience_s,
        }
        try:
            self._start(order)
        except OSError as error:
            raise EyelineError(f"{subject}: its process does not start ({error.strerror})") from None
        threading.Thread(target=self._listen, name=driver, daemon=True).start()

    def receive[Result](self, timeout_s: float, copy: Callable[[dict[str, Any]], Result]) -> Result | None:
        """What `copy` makes of the next message, whose arrays last only for that call; or None after the last."""
        try:
            reply = self._replies.get(timeout=timeout_s)
        except queue.Empty:
            raise EyelineError(f"{self._subject}: nothing came from it for {timeout_s:g} s") from None
        if "error" in reply:
            raise EyelineError(f"{self._subject}: {reply['error']}")
        if "end" in reply:
            return None
        result = copy(child.unpack(reply, self._memory))
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):  # If the child has gone, its last reply says why.
            self._process.stdin.write(b".")
        return result

    def close(self) -> None:
        """Let the driver stop its sensor, and kill it if that takes long. Any thread may call it."""
        assert self._process.stdin is not None
        self._replies.put({"end": True})
        self._process.stdin.close()
        try:
            self._process.wait(ENDING_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            with suppress(subprocess.TimeoutExpired):  # A process inside a stuck USB call outlives even that.
                self._process.wait(ENDING_S)

    def _start(self, order: dict[str, Any]) -> None:
        """The memory has no name on a disk, and the child's own process group keeps Ctrl-C away from it."""
        options: dict[str, Any]
        with ExitStack() as stack:
            if sys.platform == "win32":
                order["memory"] = f"eyeline-{uuid.uuid4().hex}"
                options = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
            else:
                if hasattr(os, "memfd_create"):
                    file: IO[bytes] = stack.enter_context(os.fdopen(os.memfd_create("eyeline"), "r+b"))
                else:
                    file = stack.enter_context(tempfile.TemporaryFile())
                file.truncate(child.MEMORY_BYTES)
                order["memory"] = file.fileno()
                options = {"pass_fds": [file.fileno()], "start_new_session": True}
            self._memory = child.attach(order["memory"])
            self._process = subprocess.Popen(
                [sys.executable, "-P", child.__file__, json.dumps(order)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                **options,
            )

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe, os.fdopen(pipe.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                with suppress(ValueError):  # Python's start-up hooks can print before the child takes the pipe.
                    self._replies.put(json.loads(line))
        self._replies.put({"error": f"its SDK crashed or hung (exit status {self._process.wait()})"})
