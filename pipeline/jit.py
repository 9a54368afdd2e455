"""The one way that kernels are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event

# Reordering and fusing let loops use vector instructions. NaN keeps its meaning: it marks what is unknown.
FAST_MATH = frozenset({"reassoc", "contract", "arcp", "nsz", "afn"})


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=set(FAST_MATH))(function)
    with suppress(RuntimeError, AttributeError):  # No folder can be written to, or compiling is turned off.
        compiled.enable_caching()
    return compiled


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once."""

    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.told = True
            logging.getLogger(__name__).warning(
                "Compiling for this processor. That takes up to half a minute, and is kept for later runs."
            )

    def on_end(self, _: event.Event) -> None:
        """There is nothing to add."""


event.register("numba:compile", _CompileNotice())
