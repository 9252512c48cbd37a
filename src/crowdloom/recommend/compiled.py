"""How the kernels are compiled. Importing Numba is slow, so only kernel modules import this."""

from collections.abc import Callable
from typing import Any

import numba

# Reordered sums can use vector instructions. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Threads come from the driver, so a kernel only has to release the interpreter lock."""
    compiled: Any
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba found no folder that it can write its cache to
        compiled = numba.njit(**_OPTIONS)(function)
    return compiled
