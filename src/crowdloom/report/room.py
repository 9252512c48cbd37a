"""How much of a project a page shows, which bounds its size and its cost."""

from dataclasses import dataclass

MOST_QUESTIONS = 60


@dataclass(frozen=True)
class Room:
    """The most `questions`, and for each of them the most tasks, votes on a task, workers, and
    rows of any other list."""

    questions: int
    tasks: int
    votes: int
    workers: int
    rows: int

    @classmethod
    def of(cls, n_questions: int) -> Room:
        n = min(n_questions, MOST_QUESTIONS)
        return cls(n, min(30, 180 // n), max(10, 50 // n), min(300, 600 // n), min(200, 1200 // n))

    def halved(self) -> Room:
        sizes = self.tasks, self.votes, self.workers, self.rows
        questions = self.questions if max(sizes) > 1 else (self.questions + 1) // 2
        return Room(questions, *((size + 1) // 2 for size in sizes))
