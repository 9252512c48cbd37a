"""Progress bars on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

QUIET_SECONDS = 0.5


@contextmanager
def track(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Give a function to call after each step. Quick work shows nothing and imports nothing."""
    started, done = time.monotonic(), 0
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    show: Callable[[int], None] | None = None

    def advance() -> None:
        nonlocal done, show
        done += 1
        if show is None and on_terminal and time.monotonic() - started >= QUIET_SECONDS:
            show = bars.enter_context(_bar(title, total))
        if show is not None:
            show(done)

    with ExitStack() as bars:
        yield advance


@contextmanager
def _bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=_console(), transient=True, redirect_stdout=False) as progress:
        bar = progress.add_task(title, total=total)
        yield lambda done: progress.update(bar, completed=done)


@cache
def _console() -> Console:
    """Nested bars stack only if they share a console."""
    from rich.console import Console

    return Console(stderr=True)
