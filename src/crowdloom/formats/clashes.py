"""Several files of answers that must not simply be pooled."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import polars as pl

from crowdloom.data.vocabulary import as_text, is_plain
from crowdloom.errors import InputError, require
from crowdloom.formats.exports.finishing import shared_ids
from crowdloom.formats.haul import Haul
from crowdloom.formats.options import TableOptions
from crowdloom.wording import quoted, some


def reconciled(hauls: Sequence[Haul], options: TableOptions) -> list[Haul]:
    _refuse_separate_installs([haul for haul in hauls if haul.skipped is not None])
    _refuse_namesakes([haul for haul in hauls if haul.one_rater])
    for one, other in pairwise(hauls):
        _refuse_other_content(one, other)
    wide = [haul for haul in hauls if haul.wide and "question" not in haul.answers.frame]
    twins = next((pair for pair in pairwise(wide) if _fill_the_same_cells(*pair)), None)
    if twins is None:
        return list(hauls)
    columns = some(twins[0].answers.frame["worker"].unique(maintain_order=True).to_list())
    require(
        bool(options.raters),
        f"{twins[1].answers.name} has the same tasks and columns as {twins[0].answers.name}. If "
        f"each is one rater's, name the columns {columns} with --question. If each is one "
        "question, name them with --raters. If the tasks differ, give them ids that do.",
    )
    return [_as_question(haul) if haul in wide else haul for haul in hauls]


def _as_question(haul: Haul) -> Haul:
    answers, gold = (
        table and replace(table, frame=table.frame.with_columns(question=pl.lit(haul.title)))
        for table in (haul.answers, haul.gold)
    )
    assert answers is not None
    return replace(haul, answers=answers, gold=gold)


def _fill_the_same_cells(one: Haul, other: Haul) -> bool:
    first, second = (
        pl.DataFrame(map(as_text, haul.answers.frame.select("task", "worker")))
        for haul in (one, other)
    )
    shared = first.join(second, on=["task", "worker"], how="semi")
    return 2 * len(shared) > min(len(first), len(second))


def _fields(one: Haul, other: Haul) -> dict[str, tuple[pl.Series, pl.Series]]:
    """The columns that both have, the ids among them."""
    if one.tasks is None or other.tasks is None:
        return {}
    first, second = one.tasks.frame, other.tasks.frame
    return {
        name: (shared_ids(first[name]), shared_ids(second[name]))
        for name in first.columns
        if name in second and is_plain(first[name]) and is_plain(second[name])
    }


def _refuse_other_content(one: Haul, other: Haul) -> None:
    """Two projects, or two sheets, each number their tasks from 1."""
    fields = _fields(one, other)
    telling = [name for name, (own, _) in fields.items() if name != "task" and own.n_unique() > 1]
    if not telling:
        return
    first, second = (
        # A link's query may be a signature, which is new in each export.
        pl.DataFrame([fields[name][side] for name in ("task", *telling)])
        .with_columns(pl.col(telling).str.replace(r"^(https?://[^?]*)\?.*", "$1"))
        .select("task", content=pl.concat_list(telling))
        for side in (0, 1)
    )
    both = first.join(second, on="task", maintain_order="left")
    differ = both.filter(pl.col("content").list.set_intersection("content_right").list.len() == 0)
    if 2 * len(differ) > len(both):
        raise InputError(
            f"{other.answers.name} and {one.answers.name} use the same ids for different tasks, "
            f"such as {quoted(differ[0, 'task'])}. Give the tasks ids of their own, or name a "
            f"field that tells them apart with --task-column: {some(telling)}."
        )


def _refuse_separate_installs(exports: Sequence[Haul]) -> None:
    """Two people who each ran the tool have one worker id, and other ids for the same tasks."""
    for one, other in pairwise(exports):
        workers = [set(haul.answers.frame["worker"].unique()) for haul in (one, other)]
        if max(map(len, workers)) != 1:
            continue
        same = [name for name, both in _fields(one, other).items() if _name_the_same(*both)]
        fixes = ["--worker-per-file"] if workers[0] == workers[1] else []
        fixes += [f"--task-column {name}" for name in same[:1] if name != "task"]
        if same and fixes and not one.answers.frame.equals(other.answers.frame):
            raise InputError(
                f"{other.answers.name} and {one.answers.name} seem to be two people's work on the "
                f"same tasks, each from an install of their own. Add {' and '.join(fixes)}."
            )


def _name_the_same(one: pl.Series, other: pl.Series) -> bool:
    distinct = one.n_unique() == len(one) > 1 and other.n_unique() == len(other)
    return distinct and 2 * one.is_in(other.implode()).sum() > min(len(one), len(other))


def _refuse_namesakes(hauls: Sequence[Haul]) -> None:
    first: dict[str, str] = {}
    for haul in hauls:
        other = first.setdefault(haul.title, haul.answers.name)
        require(
            other == haul.answers.name,
            f"{haul.answers.name}: it would be the worker {quoted(haul.title)}, as would {other}. "
            "Give each rater's file or sheet a name of its own, or add a worker column.",
        )
