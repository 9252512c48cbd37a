"""The arguments that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from crowdloom.cli.reading import parsed
from crowdloom.errors import InputError, require

METHOD_NAMES = "auto, majority, awmv, zencrowd, dawid-skene, bwa, ebcc, pgm, stl-alm, crowdmkt"
RECOMMENDER_NAMES = "auto, nnls, ifts, als-neg, feature-reg, popularity"
METHOD_SETTINGS = ("k", "gamma", "tau")
RECOMMENDER_SETTINGS = ("alpha", "regularization", "factors", "form")

AnswerFiles = Annotated[
    list[Path],
    Argument(metavar="ANSWERS...", help="Tables of task, worker, label; wide tables; or exports."),
]
TasksFile = Annotated[
    Path | None,
    Option(
        "--tasks",
        metavar="FILE",
        help="A table of task, then text, numbers, categories, vectors or image paths.",
    ),
]
SourceFiles = Annotated[
    list[Path] | None,
    Option(
        "--source",
        metavar="PATH",
        help="A tasks table from a related domain, or an earlier output folder. Repeatable.",
    ),
]
GoldFile = Annotated[
    Path | None,
    Option("--gold", metavar="FILE", help="A table of task, label: labels known to be right."),
]
WorkersFile = Annotated[
    Path | None,
    Option("--workers", metavar="FILE", help="A table of worker, group: a group gets one voice."),
]
TargetAccuracy = Annotated[
    float, Option(metavar="X", help="How right the done labels must be; 1 turns stopping off.")
]
TextEncoder = Annotated[
    str | None,
    Option(metavar="NAME", help="For text: tfidf (needs no network), or a model's name or folder."),
]
ImageEncoder = Annotated[
    str | None, Option(metavar="NAME", help="For images: a model's name or folder.")
]
Atoms = Annotated[
    int | None, Option("--k", metavar="N", help="crowdmkt, stl-alm: the dictionary's atoms (20).")
]
Gamma = Annotated[
    float | None, Option(metavar="X", help="crowdmkt, stl-alm: the codes' L1 penalty (0.1).")
]
Tau = Annotated[
    float | None, Option(metavar="X", help="crowdmkt, stl-alm, pgm: the priors' precision (1).")
]
Alpha = Annotated[
    float | None, Option(metavar="X", help="nnls, ifts, als-neg: the confidence in a count (50).")
]
Regularization = Annotated[
    float | None, Option(metavar="X", help="nnls, ifts, als-neg, feature-reg: the ridge penalty.")
]
Factors = Annotated[int | None, Option(metavar="N", help="ifts, als-neg: the factors (32).")]
Form = Annotated[
    str | None, Option(metavar="NAME", help="nnls: solve the objective, or do as the paper does.")
]


def table_keywords(context: Context, *but: str) -> dict[str, Any]:
    """The command's options that the public functions take under the same names."""
    from dataclasses import fields

    from crowdloom.api import TableOptions

    names = ["tasks", "sources", "gold", "workers", "encoder", "image_encoder"]
    names += [field.name for field in fields(TableOptions)]
    return parsed(given(context, [name for name in names if name not in but]))


def methods(context: Context, names: list[str]) -> list[Any]:
    from crowdloom.pipeline.methods import METHODS, configured

    return configured(names, given(context, METHOD_SETTINGS), METHODS)


def recommenders(context: Context, names: list[str]) -> list[Any]:
    from crowdloom.pipeline.methods import configured
    from crowdloom.pipeline.recommending.methods import RECOMMENDERS

    return configured(names, given(context, RECOMMENDER_SETTINGS), RECOMMENDERS)


def refuse(context: Context, names: Sequence[str], why: str) -> None:
    """Raise for the first of these options that was given."""
    for option in context.command.params:
        if option.name in names and context.params[option.name] not in (None, (), []):
            raise InputError(f"{option.opts[-1]} {why}")


def input_files(context: Context) -> list[Path]:
    from crowdloom.pipeline.saved import MODEL_FILE

    single = ["tasks", "gold", "truth", "workers", "test", "allow", "block", "available"]
    paths = list(given(context, single).values())
    for several in given(
        context, ["answers", "history", "sources", "pending", "label_map"]
    ).values():
        paths += several
    paths += [Path(path, MODEL_FILE) for path in context.params.get("sources") or ()]
    return [Path(path) for path in paths]


def check_outputs(
    context: Context, *outputs: Path | None, also: Sequence[Path | None] = ()
) -> None:
    """Refuse output files that would replace an input, one of `also`, or each other."""
    from crowdloom.formats.writing import check_target

    paths, inputs = list(filter(None, outputs)), [*input_files(context), *filter(None, also)]
    for path in paths:
        check_target(path.parent, [path.name], inputs)
    require(len({path.resolve() for path in paths}) == len(paths), "two outputs name the same file")


def given(context: Context, names: Sequence[str]) -> dict[str, Any]:
    return {name: context.params[name] for name in names if context.params.get(name) is not None}
