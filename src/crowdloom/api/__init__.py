"""The public names: tables in, results out."""

from crowdloom.api.aggregation import aggregate, load
from crowdloom.api.trials import Simulation, evaluate, simulate
from crowdloom.consensus.auto.model import Auto
from crowdloom.consensus.awmv import AWMV
from crowdloom.consensus.bwa import BWA
from crowdloom.consensus.dawid_skene import DawidSkene
from crowdloom.consensus.ebcc import EBCC
from crowdloom.consensus.majority import MajorityVote
from crowdloom.consensus.zencrowd import ZenCrowd
from crowdloom.errors import InputError
from crowdloom.formats.options import TableOptions
from crowdloom.pipeline.paper import PGM, STLALM, CrowdMKT
from crowdloom.pipeline.result import Result

__all__ = [
    "AWMV",
    "BWA",
    "EBCC",
    "PGM",
    "STLALM",
    "Auto",
    "CrowdMKT",
    "DawidSkene",
    "InputError",
    "MajorityVote",
    "Result",
    "Simulation",
    "TableOptions",
    "ZenCrowd",
    "aggregate",
    "evaluate",
    "load",
    "simulate",
]
