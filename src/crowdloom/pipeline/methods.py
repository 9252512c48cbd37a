"""The methods by name."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any

from crowdloom.consensus.auto.model import Auto
from crowdloom.consensus.awmv import AWMV
from crowdloom.consensus.bwa import BWA
from crowdloom.consensus.dawid_skene import DawidSkene
from crowdloom.consensus.ebcc import EBCC
from crowdloom.consensus.fit import Model
from crowdloom.consensus.majority import MajorityVote
from crowdloom.consensus.zencrowd import ZenCrowd
from crowdloom.errors import require
from crowdloom.pipeline.paper import PGM, STLALM, CrowdMKT, PaperMethod
from crowdloom.wording import quoted

Method = Model | PaperMethod

METHODS: dict[str, Callable[[], Method]] = {
    kind.name: kind
    for kind in (Auto, MajorityVote, AWMV, ZenCrowd, DawidSkene, BWA, EBCC, PGM, STLALM, CrowdMKT)
}


def resolve(method: str | Method) -> Method:
    if isinstance(method, Model | PaperMethod) and not isinstance(method, type):
        return method
    return by_name(method, METHODS)


def by_name[Kind](name: object, makers: Mapping[str, Callable[[], Kind]]) -> Kind:
    key = str(name).strip().lower().replace("_", "-")
    require(key in makers, f"unknown method {quoted(name)}; choose from {', '.join(makers)}")
    return makers[key]()


def configured(
    names: list[str], settings: dict[str, Any], makers: Mapping[str, Callable[[], Any]]
) -> list[Any]:
    """The named methods, each with those of the `settings` that it has. One must have each."""

    def own(method: Any) -> dict[str, Any]:
        return {f.name: settings[f.name] for f in fields(method) if f.name in settings}

    methods = [by_name(name, makers) for name in names]
    for setting in settings:
        *others, last = (name for name, make in makers.items() if setting in own(make()))
        users = f"methods {', '.join(others)} and {last}" if others else f"method {last}"
        taken = any(setting in own(method) for method in methods)
        require(taken, f"--{setting} is for the {users} (--method)")
    return [replace(method, **own(method)) for method in methods]
