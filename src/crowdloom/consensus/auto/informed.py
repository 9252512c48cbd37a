"""The content and the workers, judged by each other in turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.blend import Blend
from crowdloom.consensus.auto.leaning import Leaning
from crowdloom.consensus.auto.memory import Record
from crowdloom.consensus.auto.readings import Reading
from crowdloom.consensus.auto.recall import Recalled, read_with_records
from crowdloom.consensus.auto.reliability import reliability
from crowdloom.consensus.auto.scale import Scale
from crowdloom.consensus.auto.verdict import Verdict
from crowdloom.consensus.content.panel import Opinion, Panel
from crowdloom.consensus.fit import stack
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.consensus.start import led_by_gold
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, softmax

MOST_TURNS, SETTLED = 5, 0.03  # a turn that adds less strength is the last
# A crowd of mostly guessers can mislead the first reading, so plain votes share the first turn.
VOTES_AT_FIRST = 0.5
# The content's voice, by its strength. Faint content mostly echoes who answered which task.
# Where it all but fixes the class, a crowd that contradicts it is more likely wrong than it.
STRENGTHS, VOICES = (0.1, 0.3, 0.7, 0.85), (0.0, 0.6, 0.6, 2.5)
# But the fewer errors a crowd makes, the less there is to overrule: the most voice, by error rate.
ERROR_RATES, MOST_VOICES = (0.0, 0.2), (0.5, 2.5)
# Likewise by the share of its opinion that is kept.
KEPT, NEARLY_ALL = (0.92, 0.99), 0.99
# Such content also learns from its own opinion, which moves the borders between classes from
# where the crowd draws them to where tasks are few. Weaker content would only confirm itself.
OWN_VOICES = (0.0, 0.0, 0.0, 3.0)
OWN_TURNS = 4
DOUBT_UNANSWERED = 0.5  # of the crowd's doubt, which tasks with no answers inherit


@dataclass(frozen=True, eq=False)
class Informed:
    """There is no `verdict` if the content has no voice."""

    opinion: Opinion
    strength: float = 0.0
    verdict: Verdict | None = None
    recalled: tuple[Recalled, ...] = ()


def inform(
    answers: Answers,
    crowd: Crowd,
    alone: Blend,
    panel: Panel,
    records: Sequence[Record],
    scale: Scale,
) -> Informed:
    """Start from `alone`, the blend that knows nothing of the content."""
    plain, opinion, strength = alone.plain, None, 0.0
    for turn in range(MOST_TURNS):
        opinion = _consult(panel, crowd, plain, alone.doubt, opinion)
        if not opinion.heard:
            return Informed(replace(opinion, prior=opinion.prior.softened(1, 0, alone.shares)))
        leaning = Leaning.of(opinion.rows)
        if not crowd.grid.complete:
            likely = opinion.rows if scale.likely is None else opinion.rows + scale.likely
            crowd = led_by_gold(Crowd.of(answers, kinds=2, likely=likely))
        crowd = leaning.on(crowd)
        plain, recalled = read_with_records(crowd, records)
        added, strength = leaning.strength - strength, leaning.strength
        if turn > 0 and added < SETTLED:
            break
    assert opinion is not None

    posterior = _rows(crowd, plain, lambda sheet: plain.tables.scores(sheet)[0])
    kept = reliability(answers, posterior, leaning.described, plain, panel.raw)
    if kept < NEARLY_ALL:
        strength, crowd = strength * kept**2, leaning.diluted(kept).on(crowd)
        plain, recalled = read_with_records(crowd, records)

    voice, own_voice = (float(np.interp(strength, STRENGTHS, v)) for v in (VOICES, OWN_VOICES))
    by_errors = np.interp(1 - plain.mean_accuracy, ERROR_RATES, MOST_VOICES)
    voice = float(np.min([voice, by_errors, np.interp(kept, KEPT, MOST_VOICES)]))
    for _ in range(OWN_TURNS if own_voice else 0):
        opinion = _consult(panel, crowd, plain, alone.doubt, opinion, own_voice)
        crowd = Leaning.of(opinion.rows).diluted(kept).on(crowd)
    blend = scale.added_to(Blend.of(crowd, plain), crowd) if voice else alone
    temperature = 1 + DOUBT_UNANSWERED * blend.doubt * strength
    prior = opinion.prior.softened(temperature, kept, blend.shares)
    verdict = Verdict.of(crowd, blend, voice, strength) if voice else None
    return Informed(replace(opinion, prior=prior), strength, verdict, recalled)


def _consult(
    panel: Panel,
    crowd: Crowd,
    plain: Reading,
    doubt: float,
    last: Opinion | None,
    own_voice: float = 0.0,
) -> Opinion:
    wary = Blend(((1.0, plain),), doubt)

    def taught(sheet: Sheet) -> Floats:
        own = 0 if sheet.leaning is None else own_voice * sheet.leaning
        return (plain.class_scores(sheet) + own) / wary.discount(sheet.answers)

    votes = VOTES_AT_FIRST if last is None else 0
    beliefs, posterior = (_rows(crowd, plain, f, votes) for f in (taught, plain.class_scores))
    return panel.consult(beliefs, posterior, plain.tables.class_shares, last)


def _rows(
    crowd: Crowd, plain: Reading, scores: Callable[[Sheet], Floats], votes: float = 0.0
) -> csr_array:
    """The softmax of the `scores`, with a share of plain `votes` mixed in."""

    def block(sheet: Sheet) -> csr_array:
        beliefs, _ = softmax(scores(sheet))
        beliefs += votes * sheet.answers.checkable * (sheet.start - beliefs)
        return sheet.rows(beliefs, plain.tables.class_shares)

    return stack(crowd.sheets.collect(block))
