"""What `auto` chose, and why, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from crowdloom.consensus.auto.memory import Record
from crowdloom.consensus.auto.model import Study
from crowdloom.consensus.auto.recall import Recalled
from crowdloom.consensus.content.admission import SOURCE_LUCK
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Ints
from crowdloom.data.project import Project
from crowdloom.pipeline.earlier import Legacy
from crowdloom.pipeline.fitted import SourceWeight
from crowdloom.pipeline.topics import Topics
from crowdloom.wording import counted, some

GROUPS_SHOWN = 5


def group_notes(groups: Ints, project: Project) -> Iterator[str]:
    shared = np.flatnonzero(np.bincount(groups) > 1)
    for group in shared[:GROUPS_SHOWN]:
        members = np.flatnonzero(groups == group)
        declared = project.groups is not None and (project.groups[members] >= 0).all()
        why = "are one group" if declared else "make the same errors"
        yield f"Workers {some(project.workers.decode(members).to_list())} {why}: one voice."
    if len(shared) > GROUPS_SHOWN:
        yield f"So have {counted(len(shared) - GROUPS_SHOWN, 'more group')}; see the worker table."
    if len(shared) and project.groups is None:
        yield "If they are independent, give each a group of their own in --workers."


def content_notes(study: Study, answers: Answers, topics: Topics | None) -> Iterator[str]:
    informed = study.informed
    if informed is None or not informed.opinion.heard:
        yield "The content does not predict the answers, so it has no say in the labels."
    else:
        explains = f"The content explains {informed.strength:.0%} of how the tasks' classes vary"
        if study.uses_content:
            yield f"{explains}, and has a say in every label."
        else:
            yield f"{explains}. That adds too little here, so it labels only unanswered tasks."
    if study.uses_content and not answers.checkable.any():
        yield "No answer checks another. Second answers or gold on 100 tasks would make this surer."
    if topics is not None:
        found = f"Found {counted(len(topics.names), 'topic')}"
        if study.uses_topics:
            yield f"{found}. Workers differ by topic, so each vote is weighed by its topic."
        else:
            yield f"{found}. The answers do not support weighing votes by topic."


def source_weights(
    study: Study, tables: Sequence[str], legacies: Sequence[Legacy]
) -> tuple[SourceWeight, ...]:
    """Parties and records come in the order in which they were given."""
    weights = [_content(study, name, party) for party, name in enumerate(tables, 1)]
    party, recalled = len(tables), iter(study.recalled)
    for legacy in legacies:
        if isinstance(legacy.content, str):
            weights.append(SourceWeight(legacy.name, "content", 0.0, legacy.content))
        else:
            party += 1
            weights.append(_content(study, legacy.name, party))
        if isinstance(legacy.record, str):
            weights.append(SourceWeight(legacy.name, "workers", 0.0, legacy.record))
        else:
            weights.append(_workers(legacy.name, legacy.record, next(recalled)))
    return tuple(weights)


def _content(study: Study, name: str, party: int) -> SourceWeight:
    assert study.informed is not None
    opinion = study.informed.opinion
    share, gain = float(opinion.shares[party]), float(opinion.admission.gains[party])
    if share:
        reason = f"it helps to predict held-out answers ({_evidence(gain)})"
        if opinion.background[party] > share / 2:
            reason += ", mostly by showing which words are everyday ones"
    elif gain < SOURCE_LUCK:
        reason = f"it adds no more than luck would to predicting the answers ({_evidence(gain)})"
    elif opinion.heard:
        reason = "it adds nothing to the other sources"
    else:
        reason = "even with it the content does not predict the answers"
    return SourceWeight(name, "content", share, reason)


def _workers(name: str, record: Record, recalled: Recalled) -> SourceWeight:
    whose = f"the record of {counted(int(np.count_nonzero(record.seen)), 'returning worker')}"
    if recalled.gain is None:
        reason = f"{whose} cannot be checked here, as no task has two answers or gold"
    else:
        verb = "helps" if recalled.weight else "does not help"
        reason = f"{whose} {verb} to predict their answers here ({_evidence(recalled.gain)})"
    return SourceWeight(name, "workers", recalled.weight, reason)


def _evidence(gain: float) -> str:
    return f"log evidence {gain:+.1f}"
