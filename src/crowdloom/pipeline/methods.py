"""The methods by name."""

from collections.abc import Callable

from crowdloom.consensus.auto.model import Auto
from crowdloom.consensus.awmv import AWMV
from crowdloom.consensus.bwa import BWA
from crowdloom.consensus.dawid_skene import DawidSkene
from crowdloom.consensus.ebcc import EBCC
from crowdloom.consensus.fit import Model
from crowdloom.consensus.majority import MajorityVote
from crowdloom.consensus.zencrowd import ZenCrowd
from crowdloom.errors import InputError
from crowdloom.pipeline.content import PGM, CrowdMKT
from crowdloom.wording import quoted

ContentMethod = PGM | CrowdMKT
Method = Model | ContentMethod

METHODS: dict[str, Callable[[], Method]] = {
    kind.name: kind
    for kind in (Auto, MajorityVote, AWMV, ZenCrowd, DawidSkene, BWA, EBCC, PGM, CrowdMKT)
}


def resolve(method: str | Method) -> Method:
    if isinstance(method, Model | PGM | CrowdMKT) and not isinstance(method, type):
        return method
    name = str(method).strip().lower().replace("_", "-")
    if name not in METHODS:
        raise InputError(f"unknown method {quoted(method)}; choose from {', '.join(METHODS)}")
    return METHODS[name]()
