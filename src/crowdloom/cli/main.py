"""The `crowdloom` command."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from crowdloom.cli.aggregate import aggregate
from crowdloom.cli.assign import assign
from crowdloom.cli.convert import convert
from crowdloom.cli.evaluate import evaluate
from crowdloom.cli.predict import predict
from crowdloom.cli.recommend import recommend
from crowdloom.cli.replay import replay
from crowdloom.cli.simulate import simulate
from crowdloom.errors import InputError

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (aggregate, convert, predict, recommend, assign, replay, evaluate, simulate):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"crowdloom {version('crowdloom')}")
        raise Exit


@app.callback()
def _crowdloom(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The right labels from noisy crowd answers, and who is good at what."""


def prepare_process() -> None:
    """Settings that suit a process of our own, and that a library has no business making."""
    # Polars' allocator otherwise keeps the pages of the parsed text all through the fit,
    # and idle BLAS threads spin on the cores that reading the file could use.
    os.environ["_RJEM_MALLOC_CONF"] = "dirty_decay_ms:0,muzzy_decay_ms:0"
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    atexit.register(gc.freeze)  # spares a last sweep through every imported module
    if hasattr(signal, "SIGPIPE"):  # end quietly when piped into `head`
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def main() -> None:
    prepare_process()
    try:
        app(prog_name="crowdloom")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # such as a full disk behind standard output
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
