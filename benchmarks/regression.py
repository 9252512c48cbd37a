"""The clean large file beside another revision: python -m benchmarks.regression REVISION"""

import io
import subprocess
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import crowdloom
from benchmarks.markdown import show
from benchmarks.speed import COMMAND, MILLION, medians, process

ROOT = Path(__file__).parents[1]


def against_revision(revision: str, folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", revision, "src"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as packed:
        packed.extractall(folder, filter="data")
    file, rows = folder / "answers.csv", []
    # Both sides get compiled bytecode, as an installed package has.
    cached = ["env", "-u", "PYTHONDONTWRITEBYTECODE", f"PYTHONPYCACHEPREFIX={folder / 'cache'}"]
    for name, design in {"1,000 answers": {"n_tasks": 200}, "a million": MILLION}.items():
        crowdloom.simulate(**design).answers.write_csv(file)
        commands = (
            [*cached, f"PYTHONPATH={root / 'src'}", *COMMAND, "aggregate", file]
            for root in (folder, ROOT)
        )
        runs = (partial(process, command, folder / "labels") for command in commands)
        (then, _), (now, _) = medians(*runs, runs=15)
        rows.append([name, f"{then:.2f}", f"{now:.2f}", f"{now / then - 1:+.0%}"])
    show("CSV to labels, whole process", ["Answers", f"{revision}, s", "Now, s", "Change"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        against_revision(sys.argv[1], Path(scratch))
