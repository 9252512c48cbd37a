"""The public names: tables in, results out."""

from crowdloom.api.aggregation import aggregate, load
from crowdloom.api.assigning import Plan, assign, plan
from crowdloom.api.converting import Conversion, convert
from crowdloom.api.rankings import Comparison, evaluate_recommenders
from crowdloom.api.recommending import fit_recommender, load_recommender
from crowdloom.api.replaying import Replay, replay
from crowdloom.api.result import Result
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
from crowdloom.pipeline.recommending.recommender import Recommender
from crowdloom.recommend.als_neg import ALSNeg
from crowdloom.recommend.auto.model import AutoRecommender
from crowdloom.recommend.feature_reg import FeatureReg
from crowdloom.recommend.ifts import IFTS
from crowdloom.recommend.nnls import NNLS
from crowdloom.recommend.popularity import Popularity

__all__ = [
    "AWMV",
    "BWA",
    "EBCC",
    "IFTS",
    "NNLS",
    "PGM",
    "STLALM",
    "ALSNeg",
    "Auto",
    "AutoRecommender",
    "Comparison",
    "Conversion",
    "CrowdMKT",
    "DawidSkene",
    "FeatureReg",
    "InputError",
    "MajorityVote",
    "Plan",
    "Popularity",
    "Recommender",
    "Replay",
    "Result",
    "Simulation",
    "TableOptions",
    "ZenCrowd",
    "aggregate",
    "assign",
    "convert",
    "evaluate",
    "evaluate_recommenders",
    "fit_recommender",
    "load",
    "load_recommender",
    "plan",
    "replay",
    "simulate",
]
