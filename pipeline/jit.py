"""The one way that kernels are compiled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
# Reordering and fusing let loops use vector instructions. NaN keeps its meaning: it marks what is unknown.
FAST_MATH = frozenset({"reassoc", "contract", "arcp", "nsz", "afn"})


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=set(FAST_MATH))(function)
