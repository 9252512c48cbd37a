"""The recommenders by name."""

from collections.abc import Callable

from crowdloom.data.history import History
from crowdloom.errors import require
from crowdloom.pipeline.methods import by_name
from crowdloom.recommend.als_neg import ALSNeg
from crowdloom.recommend.auto.model import AutoRecommender
from crowdloom.recommend.feature_reg import FeatureReg
from crowdloom.recommend.ifts import IFTS
from crowdloom.recommend.model import Method
from crowdloom.recommend.nnls import NNLS
from crowdloom.recommend.popularity import Popularity

RECOMMENDERS: dict[str, Callable[[], Method]] = {
    kind.name: kind for kind in (AutoRecommender, NNLS, IFTS, ALSNeg, FeatureReg, Popularity)
}


def resolve_recommender(method: str | Method) -> Method:
    if isinstance(method, Method) and not isinstance(method, type):
        return method
    return by_name(method, RECOMMENDERS)


def can_run(method: Method, history: History) -> bool:
    return not method.needs_features or history.features.nnz > 0


def require_features(method: Method, history: History) -> None:
    require(
        can_run(method, history),
        f"{method.name} needs task features, and none tell the tasks apart. Give a tasks table "
        "(--tasks) that describes them, or a history with a place column.",
    )
