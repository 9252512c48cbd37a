"""All that the page says of one question."""

from dataclasses import dataclass

from crowdloom.pipeline.fitted import SourceWeight
from crowdloom.report.classes import Classes
from crowdloom.report.content import Gallery
from crowdloom.report.flags import Flags
from crowdloom.report.progress import Asked
from crowdloom.report.room import Room
from crowdloom.report.tasks import Tasks
from crowdloom.report.workers import Workers


@dataclass(frozen=True, eq=False)
class Chapter:
    asked: Asked
    tasks: Tasks
    workers: Workers
    classes: Classes

    @classmethod
    def of(cls, asked: Asked, flags: Flags, gallery: Gallery, room: Room) -> Chapter:
        tasks, workers = Tasks(asked, gallery, room), Workers(flags, room.workers)
        return cls(asked, tasks, workers, Classes(asked.outcome, room.rows))

    @property
    def sources(self) -> list[SourceWeight]:
        return [SourceWeight(*row) for row in self.asked.outcome.sources().iter_rows()]

    @property
    def notes(self) -> list[str]:
        """The sources have a table of their own."""
        outcome = self.asked.outcome
        return [note for note in outcome.notes() if note in outcome.first.fit.notes]

    @property
    def strengths(self) -> list[float]:
        """For each part in which the content has a say, how much of the classes it explains."""
        studies = (brief.study for brief in self.asked.standing.questions[self.asked.number].parts)
        return [s.informed.strength for s in studies if s and s.informed and s.uses_content]
