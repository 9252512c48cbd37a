"""The main job on real images of digits, labelled by a simulated crowd."""

import subprocess
import sys
from pathlib import Path

import polars as pl
from sklearn.datasets import load_digits

import crowdloom


def write_project(folder: Path) -> None:
    """The tasks are the digits 0 to 4. The other digits are two related domains."""
    digits = load_digits()
    images = pl.DataFrame(digits.data, schema=digits.feature_names).with_row_index("task")
    target = digits.target < 5
    truth = images.select("task", label=pl.Series(digits.target)).filter(target)
    crowdloom.simulate(truth=truth, n_workers=30, answers_per_task=3).save(folder, overwrite=True)
    images.filter(target).write_csv(folder / "tasks.csv")
    images.filter(~target & (digits.target < 8)).write_csv(folder / "digits-5-to-7.csv")
    images.filter(digits.target >= 8).write_csv(folder / "digits-8-and-9.csv")


def main(folder: Path) -> None:
    write_project(folder)
    print("Real images of digits; a simulated crowd gives each three noisy answers.\n")
    answers, truth, tasks = (folder / f"{name}.csv" for name in ("answers", "truth", "tasks"))
    sources = sorted(folder.glob("digits-*.csv"))
    command = ["aggregate", answers, "--tasks", tasks, "-o", folder / "result"]
    command += [word for source in sources for word in ("--source", source)]
    print("$ crowdloom", *command, flush=True)
    subprocess.run([sys.executable, "-m", "crowdloom", *command], check=True)

    majority, alone = crowdloom.evaluate(answers, truth, methods=["majority", "auto"])["accuracy"]
    crowdmkt, auto = crowdloom.evaluate(
        answers, truth, methods=["crowdmkt", "auto"], tasks=tasks, sources=sources
    )["accuracy"]
    print("\nRight labels, scored against the digits' true classes:")
    print(f"  majority vote                  {majority:.1%}")
    for name, accuracy in (
        ("auto, from the answers alone", alone),
        ("crowdmkt, with the pixels", crowdmkt),
        ("auto, with the pixels", auto),
    ):
        print(f"  {name:<30} {accuracy:.1%}  ({100 * (accuracy - majority):+.1f} points)")
    print(f"\nOpen {folder / 'result' / 'report.html'} for the report.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
