"""`auto`, which chooses everything from the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from crowdloom.consensus.auto.blend import Blend
from crowdloom.consensus.auto.by_topic import reweighed, topic_bonus
from crowdloom.consensus.auto.copies import find_groups, merged
from crowdloom.consensus.auto.informed import Informed, inform
from crowdloom.consensus.auto.memory import Record
from crowdloom.consensus.auto.recall import Recalled, read_with_records
from crowdloom.consensus.auto.scale import Scale
from crowdloom.consensus.auto.verdict import Verdict, safe_change
from crowdloom.consensus.content.panel import Panel
from crowdloom.consensus.fit import Fit
from crowdloom.consensus.grid import Crowd
from crowdloom.consensus.start import led_by_gold
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Knowledge:
    """What is known besides the answers. `groups` are the declared ones; `topics` is by task.

    `ordered` says that the classes 0..K-1 are the steps of a scale.
    """

    groups: Ints | None = None
    records: Sequence[Record] = ()
    panel: Panel | None = None
    topics: Ints | None = None
    ordered: bool = False


@dataclass(frozen=True, eq=False)
class Study:
    """A fit, and what became of each piece of knowledge."""

    fit: Fit
    verdict: Verdict
    groups: Ints
    recalled: tuple[Recalled, ...]
    informed: Informed | None
    uses_content: bool
    bonus: Floats | None  # of each answer, if its topic counts

    @property
    def uses_topics(self) -> bool:
        return self.bonus is not None


@dataclass(frozen=True)
class Auto:
    """Chooses everything from the answers.

    1. Give one voice to workers whose errors go together (`copies`).
    2. Fit a shrunken confusion matrix a worker, with what earlier projects showed (`recall`).
    3. If errors on a task go together, mix in a reading with tricky tasks, and discount agreement
       (`blend`). Cap the confidence that a split vote or a lone answer can reach (`ceiling`).
       If the classes are ordered, mix in a reading in which near misses count (`scale`).
    4. Let the content vote too (`informed`), and weigh each vote by its topic (`by_topic`).
       Each of the two is kept only if the labels that it changes are safe (`verdict`).
    """

    name: ClassVar[str] = "auto"

    def fit(self, answers: Answers) -> Fit:
        return self.study(answers, Knowledge()).fit

    def study(self, answers: Answers, known: Knowledge) -> Study:
        groups = find_groups(answers, known.groups)
        answers = merged(answers, groups)
        records = [record.by_group(groups) for record in known.records]
        crowd = led_by_gold(Crowd.of(answers, kinds=2))
        plain, recalled = read_with_records(crowd, records)
        scale = Scale.of(answers) if known.ordered else Scale()
        crowd, blend = scale.laid_out(answers, crowd, Blend.of(crowd, plain))
        verdict = alone = Verdict.of(crowd, scale.added_to(blend, crowd))

        informed = None
        if known.panel is not None:
            informed = inform(answers, crowd, alone.blend, known.panel, records, scale)
            if informed.verdict and safe_change(alone.rows, informed.verdict.rows, answers.voices):
                verdict, recalled = informed.verdict, informed.recalled
        rows, bonus = verdict.rows, None
        found = None if known.topics is None else topic_bonus(answers, verdict, known.topics)
        if found is not None:
            revised = reweighed(verdict, answers, found)
            if safe_change(rows, revised, answers.voices):
                rows, bonus = revised, found

        readings = [reading for _, reading in verdict.blend.readings]
        fit = Fit(
            rows,
            objectives=sum((reading.objectives for reading in readings), ()),
            converged=all(reading.converged for reading in readings),
            parameters={} if verdict is alone else {"tested": verdict.tested},
            notes=verdict.blend.notes,
        )
        return Study(fit, verdict, groups, recalled, informed, verdict is not alone, bonus)
