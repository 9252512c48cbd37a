"""What the owner should do next. No command holds any of the user's text."""

from collections.abc import Iterator
from dataclasses import dataclass

from crowdloom.report.progress import Progress
from crowdloom.report.text import about
from crowdloom.routing.stopping import Rules
from crowdloom.wording import counted

BATCH = 0.25  # answers a task: small batches save more, since each learns from the last
SMALLEST_BATCH = 20


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    command: str = ""


def next_steps(progress: Progress, flagged: int, disputed: int) -> Iterator[Step]:
    """`flagged` counts workers, and `disputed` the gold labels that the crowd contradicts."""
    counts, rules, forecast = progress.counts, progress.rules, progress.standing.forecast
    target = "" if rules.target == Rules.target else f" --target-accuracy {rules.target:g}"
    with_gold = f"crowdloom aggregate ANSWERS --gold gold.csv{target} -o out"
    columns = "task, question and label" if len(progress.questions) > 1 else "task and label"
    if progress.standing.accuracy is None:
        yield Step(
            "Name the other classes",
            "Every answer has the same label, so nothing can be estimated yet.",
            "crowdloom aggregate ANSWERS --classes A,B -o out",
        )
        return
    if disputed:
        yield Step(
            f"Check {counted(disputed, 'gold label')}",
            "Most votes go to another label. Wrong gold makes good workers look bad.",
        )
    if counts.review + (forecast.review if forecast else 0) > counts.total / 2:
        lower = progress.lower_target()
        yield Step(
            "Add workers, or lower the target",
            f"This crowd is unlikely to make most tasks {100 * rules.target:g}% sure."
            + (f" {counted(lower[1], 'task')} reach {lower[0]:.0%} now." if lower else ""),
            f"crowdloom aggregate ANSWERS --target-accuracy {lower[0]} -o out" if lower else "",
        )
    if stuck := counts.review + counts.open * progress.futile:
        yield Step(
            f"Review {counted(stuck, 'task')}",
            f"Start with those below. Put your labels in gold.csv, as {columns}.",
            with_gold,
        )
    if counts.open and not progress.futile:
        budget = about(min(max(BATCH * counts.total, SMALLEST_BATCH), counts.open))
        yield Step(
            f"Ask for {counted(budget, 'more answer')}",
            "This picks the tasks and workers that help most. Add the answers, and repeat.",
            f"crowdloom assign ANSWERS --workers out/workers.csv --budget {budget}{target} "
            "-o batch.csv",
        )
    if flagged:
        yield Step(
            f"Look at {counted(flagged, 'flagged worker')}",
            "Read the reasons before you act: unclear instructions can look like careless work.",
        )
    if counts.done == counts.total:
        yield Step("Use the labels", "Every task is done. The labels are in labels.csv.")
    if not progress.has_gold and not stuck:
        yield Step(
            "Check a few labels yourself",
            "An error that the whole crowd shares shows only against labels that you trust. "
            f"Put them in gold.csv, as {columns}.",
            with_gold,
        )
