"""Workers whose errors go together, such as prompts of one language model, get one voice.

Experts agree too, so a group is judged by the workers outside it. With c and s as in `pairs`:

1. Fit the skills, discounting pairs that look like copies, since those vouch for each other.
2. Join the workers who share their tasks and agree by more than their skills explain.
3. Let the outsiders measure each group's skill:  s² = c(group, outsiders)² / c(among outsiders).
   Independent members have c(among members) = s², however good they are. Copies have more.

Where outsiders cannot tell, because they are absent or agree only by chance, nobody is merged.
Outsiders who share errors can convict true experts; only gold or a declaration clears those.
"""

from dataclasses import replace

import numpy as np

from crowdloom.consensus.auto.pairs import Pairs, pair_keys
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Bools, Floats, Ints, distinct, totals

ROUNDING = 1e-9
# Honest workers stray this far from the model, however many tasks they share.
REAL_SPREAD = 0.03

# Steps 1 and 2.
LEAST_OVERLAP, FEWEST_MEETINGS = 0.3, 6
SUSPECT = 1.5  # standard errors of excess
MOST_SKILL = 0.85  # any more would explain all agreement, so it must be proved in step 3
# A join needs this excess × overlap, and this share of what already holds either side together.
LEAST_BOND, OF_THE_BOND_WITHIN, FIRM_BOND = 0.06, 0.5, 0.4

# Step 3.
LIKE_THE_CROWD = 20.0  # freer skills would fit the outsiders' noise, and flatter them
SHARED_ERRORS = 0.05  # the likeness of two outsiders without skill, whom the same tasks trick
CREDIBLE, BEYOND_SKILL = 2.65, 1.5  # standard errors
LEAST_RESEMBLANCE, MOST_MEMBERS, MOST_COMPANY = 4.5, 6, 2.0
# Members who differ more often than this are worth more apart, even if they share some errors.
LEAST_AGREEMENT = 2 / 3

FEWEST_GOLD, RIGHT_ON_GOLD = 20, 0.95


def find_groups(answers: Answers, declared: Ints | None) -> Ints:
    """A group number for every worker, from 0 up in order of first member; loners have their own.

    `declared` has a number for each worker known to be in a group, and -1 for the others.
    Declared groups are final, so a worker who is declared alone is never merged.
    """
    groups = declared_groups(answers.n_workers, declared)
    undeclared = np.ones(answers.n_workers, bool)
    if declared is not None:
        answers = merged(answers, groups)
        undeclared[groups[declared >= 0]] = False
    found = _leaders(answers, undeclared)
    return groups if found is None else _numbered(found[groups])


def declared_groups(n_workers: int, declared: Ints | None) -> Ints:
    """As `find_groups`, before any answer is looked at."""
    alone = np.arange(n_workers)
    return alone if declared is None else _numbered(np.where(declared < 0, -1 - alone, declared))


def merged(answers: Answers, groups: Ints) -> Answers:
    """The answers with each group as one worker, whose code is the group's rank by number.

    On each task the group's voice goes to its members' commonest label, and tied labels share it.
    Shares for the outvoted labels would pass the copies' noise off as the group's own errors.
    """
    numbers, group = np.unique(groups, return_inverse=True)
    n_groups, n_classes = len(numbers), answers.n_classes
    if n_groups == answers.n_workers:
        return answers
    keys = (answers.task.astype(np.int64) * n_groups + group[answers.worker]) * n_classes
    keys += answers.label
    order = np.argsort(keys, kind="stable")  # quick on rows that are nearly in order
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    rows, votes = order[starts], np.add.reduceat(answers.weight[order], starts)
    worker = group[answers.worker[rows]].astype(np.int32)

    shared = np.flatnonzero((np.bincount(group) > 1)[worker])
    voice = np.cumsum(np.diff(keys[starts[shared]] // n_classes, prepend=-1) > 0) - 1
    most = np.zeros(len(shared))
    np.maximum.at(most, voice, votes[shared])
    leads = (votes[shared] > most[voice] - ROUNDING).astype(float)
    votes[shared] = leads / totals(voice, leads, 0)[voice]
    kept = votes > 0
    rows = rows[kept]
    return replace(
        answers,
        task=answers.task[rows],
        worker=worker[kept],
        label=answers.label[rows],
        weight=votes[kept],
        n_workers=n_groups,
    )


def _leaders(answers: Answers, undeclared: Bools) -> Ints | None:
    """The first member of each worker's group, or None if there are no copies."""
    pairs = Pairs.of(answers)
    free = np.append(undeclared[pairs.workers], False)
    close = np.flatnonzero((pairs.overlap >= LEAST_OVERLAP) & (pairs.met >= FEWEST_MEETINGS))
    close = close[free[pairs.a[close]] & free[pairs.b[close]]]
    if not len(close):
        return None
    leader = _candidates(pairs, close, pairs.excess(_wary_skills(pairs, close), close))
    if (leader == np.arange(pairs.size)).all():
        return None
    copies = np.flatnonzero(_confirmed(pairs, leader)[leader])
    if not len(copies):
        return None
    alone = np.arange(answers.n_workers)
    found = alone.copy()
    found[pairs.workers[copies]] = pairs.workers[leader[copies]]
    return np.where(_right_on_gold(answers, found), alone, found)


def _right_on_gold(answers: Answers, groups: Ints) -> Bools:
    """Whether each worker's group proves right, which clears it whatever the outsiders say."""
    if (answers.gold != NO_GOLD).sum() < FEWEST_GOLD:
        return np.zeros(len(groups), bool)
    voices = merged(answers, groups)
    gold = voices.gold[voices.task]
    tried = totals(voices.worker, voices.weight * (gold != NO_GOLD), voices.n_workers)
    right = totals(voices.worker, voices.weight * (gold == voices.label), voices.n_workers)
    cleared = (tried > FEWEST_GOLD - ROUNDING) & (right > RIGHT_ON_GOLD * tried - ROUNDING)
    return cleared[distinct(groups, len(groups))[1]]


def _numbered(names: Ints) -> Ints:
    _, first, group = np.unique(names, return_index=True, return_inverse=True)
    return distinct(first[group], len(names))[1]


def _error(met: Floats) -> Floats:
    """The standard error of a pair's excess."""
    return np.sqrt(1 / (4 * met) + REAL_SPREAD**2)


def _wary_skills(pairs: Pairs, close: Ints) -> Floats:
    """Skills fitted without the pairs that are alike, then without those that stay unexplained."""
    weight = pairs.acquaintance * (1 - (pairs.overlap * pairs.likeness).clip(0, 1)) ** 2
    skill, wary = pairs.skills(weight, imagined=1), weight.copy()
    for _ in range(2):
        surprise = pairs.excess(skill, close).clip(0) / _error(pairs.met[close])
        wary[close] = weight[close] / (1 + np.square((surprise / SUSPECT) ** 2))
        skill = pairs.skills(wary, imagined=1, start=skill)
    return skill.clip(-MOST_SKILL, MOST_SKILL)


def _candidates(pairs: Pairs, close: Ints, excess: Floats) -> Ints:
    """Each place's leader, by average linkage: groups join when each is the other's best match."""
    size = pairs.size
    bond, surprise = excess * pairs.overlap[close], excess / _error(pairs.met[close])
    leader: Ints = np.arange(size)
    a, b = pairs.a[close], pairs.b[close]
    while True:
        keys, link = distinct(pair_keys(leader[a], leader[b], size), size**2)
        one, other = np.divmod(keys, size)
        members = np.bincount(leader, minlength=size)
        inner = one == other
        possible = members[one] * np.where(inner, (members[one] - 1) / 2, members[other])
        mean = totals(link, bond, 0) / possible
        within = totals(one[inner], mean[inner], size).clip(max=FIRM_BOND)
        needed = (OF_THE_BOND_WITHIN * np.maximum(within[one], within[other])).clip(LEAST_BOND)
        # Pairs with a member in common are not separate evidence: 3/4 lies between none and full.
        sure = totals(link, surprise, 0) / possible**0.75 > SUSPECT
        allowed = np.flatnonzero(~inner & sure & (mean > needed))
        if not len(allowed):
            return leader
        one, other, mean = one[allowed], other[allowed], mean[allowed]
        best = np.zeros(size)
        np.maximum.at(best, one, mean)
        np.maximum.at(best, other, mean)
        # Equal bonds all join at once, so that the order of the ids decides nothing.
        mutual = mean > np.maximum(best[one], best[other]) - ROUNDING
        leader = _lowest_linked(one[mutual], other[mutual], size)[leader]


def _lowest_linked(one: Ints, other: Ints, size: int) -> Ints:
    """The lowest place that each place can reach over the links."""
    lowest = np.arange(size)
    while (lowest[one] != lowest[other]).any():
        np.minimum.at(lowest, one, lowest[other])
        np.minimum.at(lowest, other, lowest[one])
    return lowest


def _confirmed(pairs: Pairs, leader: Ints) -> Bools:
    """For each leader, whether its candidate group is one of copies."""
    size, likeness = pairs.size, pairs.likeness
    members = np.bincount(leader, minlength=size)
    one, other = leader[pairs.a], leader[pairs.b]
    inner = np.flatnonzero((one == other) & (members[one] > 1))
    share = pairs.met[inner] / totals(one[inner], pairs.met[inner], size)[one[inner]]
    # Every candidate has one voice here, and no say about itself.
    voice = 1 / (members[one] * members[other])
    voice[inner] = 0
    met = pairs.met * voice

    def mean_inside(values: Floats) -> Floats:
        return totals(one[inner], share * values, size)

    def sum_across(to_a: Floats | float, to_b: Floats | float) -> Floats:
        return totals(one, met * to_a, size) + totals(other, met * to_b, size)

    # Two blocs each look like copies to the other. The looser one is taken for the honest one.
    alike = mean_inside(likeness[inner]).clip(0)
    order = np.argsort(alike)
    n_looser = np.searchsorted(alike[order], alike - ROUNDING)

    def sum_outside(values: Floats) -> Floats:
        within = totals(one[inner], pairs.met[inner] * values[inner], size)
        in_looser = np.append(0, np.cumsum(within[order]))[n_looser]
        return (met @ values - sum_across(values, values) + in_looser).clip(ROUNDING)

    # Two least-squares slopes on the outsiders' skills; each denominator is that slope's precision.
    skill = pairs.skills(pairs.acquaintance * voice, LIKE_THE_CROWD)
    of_a, of_b = skill[pairs.a], skill[pairs.b]
    tested, witnessed = sum_across(of_b**2, of_a**2).clip(ROUNDING), sum_outside((of_a * of_b) ** 2)
    earned = likeness - SHARED_ERRORS * (1 - of_a) * (1 - of_b)
    across = sum_across(of_b * likeness, of_a * likeness) / tested
    squared_skill = across**2 * witnessed / sum_outside(of_a * of_b * earned)
    # Fitted skills find a pattern even among guessers. Their plain agreement does not.
    plain = sum_outside(likeness) ** 2 / sum_outside(np.ones(len(met))).clip(1)
    witnessed, noise = np.minimum(witnessed, plain), pairs.noise
    error = np.sqrt(noise * (4 * alike / tested + alike**2 / witnessed) + REAL_SPREAD**2)

    # Real experts often outshine what a weak crowd can confirm, and merging them costs dearly.
    # So ask also for what marks copies: many, very alike, and together more than with others.
    overlap = mean_inside(pairs.overlap[inner])
    usual = sum_across(pairs.overlap, pairs.overlap) / sum_across(1, 1).clip(ROUNDING)
    company = (overlap / usual.clip(ROUNDING)).clip(max=MOST_COMPANY)
    surprise = mean_inside(pairs.excess(skill, inner) * 2 * np.sqrt(pairs.met[inner]))
    resemblance = surprise * np.sqrt(members.clip(max=MOST_MEMBERS)) * alike * overlap * company
    return (
        (witnessed > CREDIBLE**2 * noise)
        & (alike - squared_skill > BEYOND_SKILL * error)
        & (resemblance > LEAST_RESEMBLANCE)
        & (mean_inside(pairs.agreed[inner] / pairs.met[inner]) > LEAST_AGREEMENT + ROUNDING)
    )
