"""Several questions, tick-all-that-apply and ordered scales, through every command."""

import io
import json

import numpy as np
import polars as pl
import pytest
from crowds import described, row, table
from markets import World, counts, equals

import crowdloom
from crowdloom import InputError, aggregate

OPTIONS = {"blurry": 0.4, "dark": 0.2, "cropped": 0.1}
CROWD = {f"w{n}": accuracy for n, accuracy in enumerate(np.linspace(0.55, 0.98, 10))}


def ticks(n_tasks=400, overlap=5):
    """Each option is ticked rightly with the worker's accuracy."""
    random, names = np.random.default_rng(0), np.array(sorted(OPTIONS))
    truth = random.random((n_tasks, 3)) < [OPTIONS[name] for name in names]
    rows = [
        (
            f"t{task}",
            str(worker),
            json.dumps(names[truth[task] == (random.random(3) < CROWD[worker])].tolist()),
        )
        for task in range(n_tasks)
        for worker in random.choice(list(CROWD), overlap, replace=False)
    ]
    labels = [json.dumps(names[on].tolist()) for on in truth]
    return table(rows), pl.DataFrame({"task": [f"t{n}" for n in range(n_tasks)], "label": labels})


def asking(**tables):
    return pl.concat(rows.with_columns(question=pl.lit(name)) for name, rows in tables.items())


@pytest.fixture(scope="module")
def survey():
    pet, (flags, true_flags) = World(CROWD, 200, 3), ticks(200)
    size = World(CROWD, 200, 4, seed=1)
    as_number = pl.col("label").str.slice(1)
    answers = asking(
        pet=pet.answer(flags), flags=flags, size=size.answer(flags).with_columns(as_number)
    )
    return answers, asking(pet=pet.truth, flags=true_flags, size=size.truth.with_columns(as_number))


def test_each_question_gets_what_it_would_get_alone(survey):
    answers, truth = survey
    gold = truth.filter(pl.col("task").is_in(["t1", "t2"]))
    result = aggregate(answers, gold=gold, order={"size": range(4)})
    assert result.questions == {"pet": "choice", "flags": "multi", "size": "ordered"}
    assert result.labels.columns == ["task", "label", "confidence", "answers", "question"]
    assert result.workers.columns[:4] == ["worker", "answers", "accuracy", "question"]
    for name in result.questions:
        own = [rows.filter(question=name).drop("question") for rows in (answers, gold)]
        alone = aggregate(own[0], gold=own[1], ordered=name == "size")
        chosen = aggregate(answers, gold=gold, questions=[name.upper()], ordered=name == "size")
        for part in ("labels", "probabilities"):
            assert (
                getattr(result, part)
                .filter(question=name)
                .drop("question")
                .equals(getattr(alone, part))
            )
            assert getattr(chosen, part).equals(getattr(alone, part))


@pytest.mark.parametrize("method", ["auto", "majority", "zencrowd", "dawid-skene", "bwa", "awmv"])
def test_a_question_lists_only_its_own_tasks_and_workers(method):
    answers = asking(
        a=table([("1", "x", "p"), ("2", "y", "q")]), b=table([("1", "x", "r"), ("1", "z", "s")])
    )
    result = aggregate(answers, method=method)
    assert result.labels.select("question", "task").rows() == [("a", "1"), ("a", "2"), ("b", "1")]
    assert result.workers.select("question", "worker").rows() == [
        ("a", "x"),
        ("a", "y"),
        ("b", "x"),
        ("b", "z"),
    ]


def test_questions_in_columns_files_or_on_tasks_of_their_own(write):
    header = "task,worker,label,question\n"
    files = [
        write("a.csv", header + "1,a,red,hue\n"),
        write("b.csv", header + "1,a,cat,Pet\n2,a,dog,pet\n"),
    ]
    assert list(aggregate([write("none.csv", header), *files]).questions) == ["hue", "Pet"]
    columns = write("c.csv", "task,worker,hue,pet\n1,a,red,cat\n2,a,,dog\n")
    assert (
        len(aggregate(columns, questions=["hue", "pet"]).labels.filter(pl.col("answers") > 0)) == 3
    )
    apart = write("d.csv", header + "1,a,red,hue\n2,a,tan,hue\n3,a,cat,pet\n4,a,dog,pet\n")
    assert aggregate(apart).classes == {"hue": ["red", "tan"], "pet": ["cat", "dog"]}
    with pytest.raises(InputError, match="no question 'size'; it has 'hue', 'pet'"):
        aggregate(apart, questions=["size"])


def test_a_question_of_free_text_is_left_out():
    why = table([(f"t{n}", "w0", f"I think that it is number {n}") for n in range(30)])
    result = aggregate(asking(pet=World(CROWD, 30).answers(3), why=why))
    assert list(result.questions) == ["pet"]
    assert "Left out the question 'why', which is free text" in result.summary


def test_gold_without_a_question_goes_by_its_labels(survey):
    answers, _ = survey
    result = aggregate(answers, gold=pl.DataFrame({"task": ["t0"], "label": ["c2"]}))
    assert row(result.labels, task="t0", question="pet")["confidence"] == 1
    with pytest.raises(InputError, match="Say which a label is for"):
        aggregate(answers, gold=pl.DataFrame({"task": ["t0", "t1"], "label": ["c2", "3"]}))


@pytest.mark.parametrize(
    "cells",
    [
        ["1,2", "", "2"],
        ["['1', '2']", "[]", "['2']"],
        ["1\nt0;w0;2", "", "2"],
    ],
    ids=["commas", "Python's lists", "a row for each"],
)
def test_ticks_as_people_type_them(write, cells):
    text = "".join(f"t{task};w0;{cell}\n" for task, cell in enumerate(cells))
    path = write("a.csv", "task;worker;label\n" + text)
    labels = aggregate(path, multi=True, method="majority").labels["label"]
    assert labels.to_list() == ['["1", "2"]', "[]", '["2"]']
    truth = write("truth.csv", "task;label\nt0;1,2\nt1;\nt2;2\n")
    scores = crowdloom.evaluate(path, truth, multi=True, methods=["majority"])
    assert scores.select("tasks", "accuracy").row(0) == (3, 1)


def test_a_type_column_does_what_the_options_do(write):
    text = "task,worker,question,question_type,label\n1,a,f,Multi,x|y\n2,a,f,Multi,\n"
    labels = aggregate(write("a.csv", text), method="majority").labels
    assert labels["label"].to_list() == ['["x", "y"]', "[]"]


def test_rare_options_learn_from_each_other_in_a_small_project():
    voting, auto = crowdloom.evaluate(*ticks(100, 3), methods=["majority", "auto"])[
        "option_accuracy"
    ]
    assert auto > voting + 0.02


def test_each_option_has_a_confidence_and_auto_beats_voting():
    answers, truth = ticks()
    result = aggregate(answers)
    assert result.classes == sorted(OPTIONS)
    chances = result.probabilities.filter(task="t7")
    label = row(result.labels, task="t7")
    assert (
        json.loads(label["label"]) == chances.filter(pl.col("probability") > 0.5)["label"].to_list()
    )
    assert label["confidence"] == pytest.approx(
        np.prod([max(p, 1 - p) for p in chances["probability"]])
    )
    assert np.corrcoef(result.workers["accuracy"], list(CROWD.values()))[0, 1] > 0.97
    assert result.confusion_matrix("w9")[:, 1, 1].min() > 0.6
    voting, auto = crowdloom.evaluate(answers, truth, methods=["majority", "auto"]).iter_rows(
        named=True
    )
    assert auto["accuracy"] == len(result.labels.join(truth, on=["task", "label"])) / 400
    assert auto["accuracy"] > voting["accuracy"] + 0.1
    assert auto["option_accuracy"] > auto["accuracy"]


@pytest.mark.parametrize(
    "cells",
    [["a;b", "B; a", "", " "], ["a|b", "b|a", None, None], [["a", "b"], ["b", "a"], [], []]],
)
def test_ticking_nothing_is_an_answer(cells):
    answers = pl.DataFrame({"task": [1, 1, 2, 2], "worker": ["x", "y"] * 2, "label": cells})
    result = aggregate(answers, multi=isinstance(cells[0], str), method="majority")
    assert [(json.loads(r[1].lower()), r[3]) for r in result.labels.rows()] == [
        (["a", "b"], 2),
        ([], 2),
    ]


def test_where_something_must_be_ticked_split_votes_give_the_likeliest():
    cells = ['["a"]', '["a"]', '["b"]', '["c"]', '["d", "b"]']
    result = aggregate(
        table([("t", f"w{n}", cell) for n, cell in enumerate(cells)]), method="majority"
    )
    assert result.labels["label"][0] in ('["a"]', '["b"]')


def test_classes_that_only_look_like_lists_stay_classes():
    answers = table([("1", "a", "[0, 5]"), ("2", "a", "[5, 10]")])
    assert aggregate(answers).questions == {None: "choice"}


def test_a_scale_of_words(run, write):
    write("a.csv", "task,worker,label\n1,a,low\n1,b,high\n1,c,Mid\n2,a,high\n")
    assert "List them from low to high with --order" in run("aggregate", "a.csv", "--ordered").err
    assert "3 classes on a scale" in run("aggregate", "a.csv", "--order", "low,mid,high").err
    assert "not among the declared" in run("aggregate", "a.csv", "--order", "low,high").err
    write("truth.csv", "task,label\n2,low\n")
    shown = run(
        "evaluate",
        "a.csv",
        "--truth",
        "truth.csv",
        "--order",
        "label=low,mid,high",
        "--method",
        "majority",
    )
    assert pl.read_csv(io.StringIO(shown.out))["mean_absolute_error"].to_list() == [2]


def test_a_survey_is_saved_whole_and_serves_as_a_source(survey, tmp_path):
    answers, truth = survey
    tasks = described(truth.filter(question="pet"), 2)
    result = aggregate(answers, tasks=tasks, ordered=True)
    result.save(tmp_path)
    loaded = crowdloom.load(tmp_path)
    for name in ("labels", "workers", "probabilities", "worker_classes", "confusions", "topics"):
        assert getattr(loaded, name).equals(getattr(result, name))
    assert (loaded.summary, loaded.questions) == (result.summary, result.questions)
    guessed = loaded.predict(tasks).join(truth, on=["task", "question", "label"])
    assert counts(guessed, "question")["pet"] > 180
    later = (
        answers.head(100)
        .vstack(answers.filter(question="flags").head(100))
        .with_columns(pl.col("task") + "x")
    )
    assert set(aggregate(later, sources=[tmp_path]).sources["question"]) == {"pet", "flags"}


def test_a_task_is_done_when_all_its_questions_are():
    first, second = (World(equals(8, 0.99), 200, seed=seed) for seed in (0, 1))
    one = first.answers(4, workers=first.workers[:6])
    two = second.answer(one).filter(pl.col("task") != "t1")
    split = pl.when(pl.col("task") == "t0").then("c" + (pl.int_range(pl.len()) % 2).cast(str))
    rare = table([("t5", "w0", "p"), ("t6", "w0", "q")])
    answers = asking(one=one, two=two.with_columns(label=split.otherwise("label")), rare=rare)
    plan = crowdloom.plan(answers, workers=["w6"], budget=50, target_accuracy=0.9)
    held = plan.status.filter(pl.col("status") != "done")
    assert {("t0", "two"), ("t1", "two"), ("t5", "rare")} <= {
        *held.select("task", "question").rows()
    }
    assert len(held) < 20
    assert set(held["task"]) <= set(plan.batch["task"])


def test_buying_to_the_end_with_several_questions():
    worlds = {name: World(equals(12, 0.92), 150, 3, seed) for seed, name in enumerate("ab")}
    request = {
        "workers": worlds["a"].workers,
        "tasks": worlds["a"].tasks,
        "budget": 100,
        "max_answers": 7,
    }
    answers = asking(a=worlds["a"].answers(1)).clear()
    while len((plan := crowdloom.plan(answers, target_accuracy=0.9, **request)).batch):
        answers = pl.concat(
            [answers, asking(**{n: w.answer(plan.batch) for n, w in worlds.items()})]
        )
    assert "open" not in plan.status["status"]
    assert plan.status["answers"].max() <= 7
    assert not answers.select("task", "worker", "question").is_duplicated().any()
    labels = aggregate(answers).labels
    assert min(world.right(labels.filter(question=name)) for name, world in worlds.items()) > 0.95


@pytest.mark.parametrize("arrivals", ["chosen", "file"])
def test_a_replay_buys_all_of_a_workers_answers_at_once(survey, arrivals):
    answers, truth = (rows.filter(pl.col("task").str.len_chars() < 3) for rows in survey)
    runs = crowdloom.replay(answers, truth, orders=1, arrivals=arrivals).runs
    last = runs.filter(policy="fixed overlap, auto").row(-1, named=True)
    scores = crowdloom.evaluate(answers, truth, methods=["auto"])
    assert scores["question"].to_list() == ["pet", "flags", "size"]
    assert (last["answers"], last["accuracy"]) == (50, pytest.approx(scores["accuracy"].mean()))


def test_a_converted_survey_gives_the_same_result(survey, run, tmp_path):
    survey[0].write_csv(tmp_path / "a.csv")
    assert run("convert", "a.csv", "--ordered", "-o", "plain").code == 0
    assert run("aggregate", "plain/answers.csv").out == run("aggregate", "a.csv", "--ordered").out
