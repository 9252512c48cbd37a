"""The report: one HTML page that needs nothing else."""

from base64 import b64encode
from hashlib import sha256

import numpy as np

from crowdloom.pipeline.findings import Findings
from crowdloom.report.advice import next_steps
from crowdloom.report.chapter import Chapter
from crowdloom.report.content import Gallery
from crowdloom.report.flags import Flags
from crowdloom.report.progress import Progress
from crowdloom.report.rendering import asset, render
from crowdloom.report.room import Room
from crowdloom.routing.stopping import Rules

LARGEST_PAGE = 4_500_000  # bytes
NOTEBOOK_QUESTIONS = 12


def report_page(findings: Findings, rules: Rules) -> str:
    progress, room = Progress(findings, rules), Room.of(len(findings.questions))
    flags = [Flags(asked.outcome, findings.seconds, asked.barred) for asked in progress.questions]
    # Only very long names or many images make a page too large at the first try.
    while len((page := _page(progress, flags, room)).encode()) > LARGEST_PAGE:
        room = room.halved()
    return page


def notebook_view(findings: Findings, rules: Rules) -> str:
    """The report's opening, as a fragment."""
    return render("result.html", progress=Progress(findings, rules), most=NOTEBOOK_QUESTIONS)


def _page(progress: Progress, flags: list[Flags], room: Room) -> str:
    gallery = Gallery(progress.findings.content, progress.findings.content_tasks)
    chapters = [
        Chapter.of(asked, own, gallery, room)
        for asked, own in zip(progress.questions, flags, strict=True)
    ]
    flagged = int(np.any([own.flagged for own in flags], axis=0).sum())
    disputed = sum(len(chapter.tasks.disputed) for chapter in chapters)
    script = asset("report.js")
    return render(
        "report.html",
        progress=progress,
        steps=list(next_steps(progress, flagged, disputed)),
        chapters=chapters[: room.questions],
        room=room,
        style=asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
