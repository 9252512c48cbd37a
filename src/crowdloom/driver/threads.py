"""The threads of the linear algebra libraries."""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import Any


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each have BLAS threads. Taking short turns, they fight for the cores."""
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")  # only the libraries that are loaded by now can be limited
    return ThreadpoolController()
