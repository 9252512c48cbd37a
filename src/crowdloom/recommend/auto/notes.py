"""What `auto` chose, in words."""

from collections.abc import Sequence

from crowdloom.data.history import History
from crowdloom.recommend.auto.signals import SEASONS, TOGETHER, VISITS, Name, offered
from crowdloom.recommend.auto.skill import Skill
from crowdloom.recommend.auto.trials import Trials
from crowdloom.wording import counted, quoted

_TITLES = {
    TOGETHER: "popularity and who did what",
    VISITS: "the places that each worker visits",
    SEASONS: "the seasons in which each worker is active",
}


def notes(
    history: History, trials: Trials | None, kept: Sequence[Name], skill: Skill | None
) -> tuple[str, ...]:
    def titles(names: Sequence[Name]) -> str:
        return "; ".join(_TITLES[n] if n.view is None else _view(history, n.view) for n in names)

    if trials is None:
        said = ["auto has too little history to tune on, so it blends all signals evenly."]
    else:
        pairs = counted(len(trials.lists.owner), "held-out pair")
        said = [f"auto tuned its blend on {pairs} from {counted(trials.splits, 'split')}."]
        said.append(f"It uses: {titles(kept)}.")
    if dropped := [name for name in offered(history) if name not in kept]:
        said.append(f"Left out, as they say nothing of who does what: {titles(dropped)}.")
    if skill:
        alike = _view(history, skill.view)
        said.append(f"It favours tasks like those that a worker got right, by {alike}.")
    return tuple(said)


def _view(history: History, number: int) -> str:
    view = history.views[number]
    if number == len(history.content):
        return "the places where each task was done"
    if view.kind == "columns":
        return "the tasks' numbers and categories"
    return f"the tasks' {quoted(view.name)}{' as embeddings' if view.kind == 'embedding' else ''}"
