"""The methods by name."""

from collections.abc import Callable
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
from crowdloom.errors import InputError, require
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
    name = str(method).strip().lower().replace("_", "-")
    if name not in METHODS:
        raise InputError(f"unknown method {quoted(method)}; choose from {', '.join(METHODS)}")
    return METHODS[name]()


def configured(names: list[str], settings: dict[str, Any]) -> list[Method]:
    """The named methods, each with those of the `settings` that it has. One must have each."""
    methods: list[Any] = [resolve(name) for name in names]
    has = [{field.name for field in fields(method)} & settings.keys() for method in methods]
    for name in settings:
        users = "pgm, stl-alm and crowdmkt" if name == "tau" else "stl-alm and crowdmkt"
        require(any(name in own for own in has), f"--{name} is for the methods {users} (--method)")
    pairs = zip(methods, has, strict=True)
    return [replace(method, **{name: settings[name] for name in own}) for method, own in pairs]
