"""Argilla's records: nested or flattened as in version 2, or as in version 1."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from crowdloom.errors import InputError
from crowdloom.formats.exports.content import Contents
from crowdloom.formats.exports.export import (
    MODEL,
    PREDICTION,
    Collector,
    Export,
    is_scalar,
    text_of,
    ticked,
)
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source

USERS = ".responses.users"
OLD = "-suggestion"  # in version 1, beside each question's list of responses
OWN = {"id", "external_id", "_server_id", "status", "inserted_at", "updated_at"}


class Response(NamedTuple):
    question: str
    user: Any
    value: Any
    status: str | None


def recognises(header: Sequence[str]) -> bool:
    nested = {"fields", "responses"} <= {*header}
    # A flattened record that nobody has answered shows no question.
    return nested or "_server_id" in header or any(name.endswith((USERS, OLD)) for name in header)


def read(source: Source, options: TableOptions) -> Export:
    work, contents, lists = Collector(), Contents(source.name), defaultdict[str, set[Any]](set)
    for row, record in source.dicts():
        task = next(
            (record[key] for key in ("id", "external_id") if record.get(key) is not None), row
        )
        try:
            contents.add(row, task, _fields(record))
            responses, guesses = list(_responses(record)), list(_suggestions(record))
        except AttributeError, KeyError, TypeError, ValueError:
            raise InputError(
                f"{source.name}, row {row}: not a record as Argilla has them"
            ) from None
        work.dropped[PREDICTION] += bool(guesses and not options.predictions)
        visits = defaultdict[tuple[str, str | None], list[Response]](list)
        for response in [*responses, *(guesses if options.predictions else ())]:
            visits[str(response.user), response.status].append(response)
        for (user, status), given in visits.items():
            work.visit(
                row, task, user, void={"draft": "a draft", "discarded": "skipped"}.get(status or "")
            )
            for question, _, value, _ in given:
                _add(work, question, value, lists)
    for question, answers in lists.items():
        if len({frozenset(answer) for answer in answers}) == 1 < len(answers):
            work.refused[question] = "rankings"
    export = work.export(contents.table())
    if "responses" in source.header([]):
        export.notes.append("If it does not say which responses are drafts, those count too.")
    return export


def _add(work: Collector, question: str, value: Any, lists: dict[str, set[Any]]) -> None:
    if is_scalar(value):
        work.answer(question, text_of(value))
        if type(value) is int:
            work.types[question] = "ordered"
    elif isinstance(value, list) and all(map(is_scalar, value)):
        work.answer(question, ticked(value))
        work.types[question] = "multi"
        lists[question].add(tuple(value))
    elif value is not None:
        work.refused[question] = "spans or rankings"


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    if "fields" in record:
        return {
            k: v
            for part in ("vectors", "metadata", "fields")
            for k, v in (record.get(part) or {}).items()
        }
    answered = (".responses", ".suggestion", OLD)
    return {
        key: value
        for key, value in record.items()
        if key not in OWN and key + OLD not in record and not any(a in key for a in answered)
    }


def _responses(record: dict[str, Any]) -> Iterator[Response]:
    listed = {key: given for key, given in record.items() if key + OLD in record}
    responses = record.get("responses") or listed
    if isinstance(responses, list):  # version 1 has one for each user
        for one in responses:
            for question, given in (one.get("values") or {}).items():
                yield Response(question, one["user_id"], given["value"], one.get("status"))
    else:
        for question, given in responses.items():
            yield from (
                Response(question, g["user_id"], g["value"], g.get("status")) for g in given or ()
            )
    for key in (key for key in record if key.endswith(USERS) and record[key]):
        question = key.removesuffix(USERS)
        pairs = zip(record[key], record[f"{question}.responses"], strict=True)
        statuses = record.get(f"{question}.responses.status") or repeat(None)
        yield from (Response(question, *pair, s) for pair, s in zip(pairs, statuses, strict=False))


def _suggestions(record: dict[str, Any]) -> Iterator[Response]:
    given = record.get("suggestions") or {}
    for question, one in (
        ((s.get("question_name"), s) for s in given) if isinstance(given, list) else given.items()
    ):
        yield Response(question, one.get("agent") or MODEL, one["value"], None)
    for key, value in record.items():
        if key.endswith((".suggestion", OLD)) and value is not None:
            yield Response(key[: -len(OLD)], record.get(f"{key}.agent") or MODEL, value, None)
