"""The report's figures and flags."""

import html
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import krippendorff
import numpy as np
import polars as pl
import pytest
from crowds import described, faultless, table
from scipy.sparse import csr_array

import crowdloom
from crowdloom.consensus.auto.by_topic import Residuals
from crowdloom.consensus.auto.copies import merged
from crowdloom.consensus.auto.influence import CONTENT, NOTHING, Influence, rows_of
from crowdloom.consensus.auto.verdict import Verdict
from crowdloom.consensus.grid import Crowd, _sheet
from crowdloom.data.answers import NO_GOLD
from crowdloom.driver.blocks import Blocks
from crowdloom.metrics.agreement import krippendorff_alpha
from crowdloom.report.chapter import Chapter
from crowdloom.report.content import Gallery
from crowdloom.report.flags import FAST, GUESSING, REVERSED, SAME, Flags
from crowdloom.report.progress import Progress
from crowdloom.report.room import Room
from crowdloom.routing.stopping import Rules


def chapter(result, seconds=None):
    findings = result._findings
    asked = Progress(findings, Rules()).questions[0]
    gallery = Gallery(findings.content, findings.content_tasks)
    return Chapter.of(asked, Flags(asked.outcome, seconds, asked.barred), gallery, Room.of(1))


def flagged(result, seconds=None):
    rows = chapter(result, seconds).workers.rows
    return {row.name: [flag.name for flag in row.flags] for row in rows if row.flags}


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page.partition("<body>")[2])).split())


def crowd(shares, n_tasks=1000, n_workers=30, each=5, odd=(), seed=0):
    """Honest workers, who find the first class the easiest. Worker n answers by `odd[n]`."""
    random, k = np.random.default_rng(seed), len(shares)
    task = np.arange(n_tasks).repeat(each)
    truth = random.choice(k, n_tasks, p=shares)[task]
    worker = random.random((n_tasks, n_workers)).argsort()[:, :each].ravel()
    skill = random.uniform([0.85, 0.65], [1, 0.95], (n_workers, 2))[worker, truth.clip(max=1)]
    wrong = (truth + random.integers(1, k, len(task))) % k
    label = np.where(random.random(len(task)) < skill, truth, wrong)
    for number, answer in enumerate(odd):
        label[worker == number] = answer(label[worker == number], random)
    return pl.DataFrame({"task": task, "worker": worker, "label": label})


def ticking(n_options, odd=(), **design):
    """Each option applies to one task in six."""
    options = [
        crowd([5 / 6, 1 / 6], each=8, n_workers=8, n_tasks=200, odd=odd, seed=option, **design)
        .sort("task", "worker")
        .with_columns(label=pl.when(pl.col("label") == 1).then(pl.lit(f"o{option}")))
        for option in range(n_options)
    ]
    return pl.concat(options).group_by("task", "worker").agg(pl.col("label").drop_nulls())


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
@pytest.mark.parametrize("seed", range(4))
def test_alpha_is_that_of_the_krippendorff_package(level, seed):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.gamma(0.4, 1.5, (80, 2 + 2 * seed)))  # some lone, some empty
    counts = np.insert(counts, 1, 0, axis=1)  # a level that nobody chose
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement=level)
    found = krippendorff_alpha(csr_array(counts.astype(float)), ordered=level == "ordinal")
    assert found == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("counts", [[[1, 0], [0, 1]], [[3, 0], [2, 0], [0, 1]]])
def test_alpha_needs_votes_that_could_differ(counts):
    assert krippendorff_alpha(csr_array(np.array(counts, float))) is None


def _projects():
    simulate = crowdloom.simulate
    plain = simulate(n_tasks=300, answers_per_task=3, crowd="confusion")
    many = simulate(n_tasks=600, n_classes=25, answers_per_task=3)
    topical = simulate(n_tasks=1200, n_workers=12, crowd="topics")
    copies = plain.answers.filter(worker="w1").with_columns(worker=pl.lit("copy"))
    repeats = plain.answers.head(90).with_columns(label=pl.lit("c0"))
    group = pl.DataFrame({"worker": ["w1", "copy"], "group": "g"})
    return {
        "plain": (plain.answers, {}),
        "gold": (plain.answers, {"gold": plain.truth.head(100)}),
        "groups and repeats": (pl.concat([plain.answers, copies, repeats]), {"workers": group}),
        "ordered": (crowd([0.2] * 5, 300).with_columns(pl.col("label") // 2), {"ordered": True}),
        "many classes": (many.answers, {}),
        "content": (plain.answers, {"tasks": described(plain.truth)}),
        "content and many classes": (many.answers, {"tasks": described(many.truth, 2)}),
        "topics": (topical.answers, {"tasks": topical.tasks}),
    }


PROJECTS = _projects()


def slowly(study, answers, bonus, voice, task, label, without):
    """Lay the task out afresh with what is left of its answers, and judge it alone."""
    verdict, grid = study.verdict, study.verdict.crowd.grid
    sheet = next(s for s in verdict.crowd.sheets.parts if s.span.start <= task < s.span.stop)
    place = task - sheet.first_task
    kept = (answers.task == task) & (np.arange(len(answers)) != without)
    part = replace(answers.where(kept).between(task, task + 1), gold=np.array([NO_GOLD]))
    listed, slots = None, slice(None)
    if not grid.complete:
        slots = sheet.classes[:, place] >= 0
        classes = sheet.classes[slots, place]
        listed = csr_array((np.ones(len(classes)), (0 * classes, classes)))
    alone = _sheet(part, 0, answers.cells()[1][kept], grid, listed)
    if study.uses_content and without != CONTENT:
        alone = replace(alone, leaning=sheet.leaning[slots, place][:, None])
    strength = study.informed.strength if study.uses_content else 0
    judged = Verdict.of(Crowd(grid, Blocks([alone]), 0, 0), verdict.blend, voice, strength)
    chances = judged.rows.toarray()[0]
    if study.uses_topics:
        for row in np.flatnonzero(kept):
            chances[answers.label[row]] *= np.exp(bonus[row] / judged.discount[0])
        chances /= chances.sum()
    return chances[label]


@pytest.mark.parametrize("name", PROJECTS)
def test_influence_is_the_task_judged_again_without_the_vote(name, monkeypatch):
    """The fit is watched, for the content's voice and the topics' bonus that it really used."""
    voices, judge, bonuses, weigh = [0.0], Verdict.of, [None], Residuals.bonus

    def listening(crowd, blend, voice=0.0, strength=0.0):
        voices.append(voice)
        return judge(crowd, blend, voice, strength)

    monkeypatch.setattr(Verdict, "of", listening)
    monkeypatch.setattr(Residuals, "bonus", lambda own: bonuses.append(weigh(own)) or bonuses[-1])
    monkeypatch.setattr("crowdloom.driver.blocks.BLOCK_SIZE", 4000)  # so that there are several
    given, options = PROJECTS[name]
    findings = crowdloom.aggregate(given, **options)._findings
    (fitted,), (study,), voice, bonus = findings.parts, findings.studies, max(voices), bonuses[-1]
    assert study.uses_content or "content" not in name
    assert study.uses_topics == (name == "topics")
    answers = merged(fitted.answers, study.groups)
    influence, (best, confidence) = Influence(study, answers), fitted.top

    tasks = np.arange(answers.n_tasks)
    whole, free = influence.chances(tasks, best, 0 * tasks + NOTHING), answers.gold == NO_GOLD
    assert whole[free] == pytest.approx(confidence[free], abs=1e-9)

    tasks = tasks[:: len(tasks) // 12]
    owner, rows = rows_of(answers, tasks)
    tasks, without = np.append(tasks[owner], tasks), np.append(rows, 0 * tasks + CONTENT)
    expected = [
        slowly(study, answers, bonus, voice, task, best[task], row)
        for task, row in zip(tasks, without, strict=True)
    ]
    assert influence.chances(tasks, best[tasks], without) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("method", ["auto", "majority", "dawid-skene"])
def test_a_good_workers_vote_moves_the_label_their_way(method):
    cards = chapter(crowdloom.aggregate(crowd([0.5, 0.5], each=3), method=method)).tasks.cards
    votes = [(vote, card.decided) for card in cards for vote in card.ballot.votes]
    assert all((vote.moved > 0) == (vote.label == decided) for vote, decided in votes)
    if method == "majority":
        assert {round(vote.moved, 3) for vote, _ in votes} == {0.167, -0.333}


def test_contradicted_gold_comes_first_then_review_then_the_least_sure():
    simulated = crowdloom.simulate(n_tasks=60, answers_per_task=7)
    agreed = table([("trap", f"w{worker}", "c0") for worker in range(5)])
    gold = pl.DataFrame({"task": ["trap"], "label": ["c1"]})
    result = crowdloom.aggregate(pl.concat([simulated.answers, agreed]), gold=gold)
    first, *rest = chapter(result).tasks.cards
    assert (first.task, first.gold, first.label) == ("trap", True, "c1")
    assert first.ballot.chance < 0.1
    order = [(["needs review", "open", "done"].index(c.status), c.confidence) for c in rest]
    assert order == sorted(order)
    assert "Check 1 gold label" in text_of(result.report())


@pytest.mark.parametrize("several", [False, True])
def test_the_counts_are_those_of_assign_and_the_commands_run(several, run):
    answers = crowd([0.4, 0.3, 0.3], 200, each=5)
    if several:
        other = crowd([0.5, 0.5], 150, each=5, seed=1)
        answers = pl.concat(t.with_columns(question=n) for n, t in enumerate([answers, other]))
    answers.write_csv("answers.csv")
    Path("gold.csv").write_text("task,question,label\n0,0,1" if several else "task,label\n0,1")
    assert run("aggregate", "answers.csv", "--target-accuracy", 0.99, "-o", "out").code == 0
    page = Path("out/report.html").read_text("utf-8")
    shown = dict(re.findall(r'id="(accuracy|done|open|review)">([^<]*)', page))
    commands = re.findall(r'<code class="command">(.*?)</code>', page)
    assert any("assign" in command for command in commands)
    for command in commands:
        words = shlex.split(re.sub("<[^>]*>", "", command).replace("ANSWERS", "answers.csv"))
        ran = run(*words[1:])
        assert ran.code == 0, ran.err
        if "assign" in words:
            assert "{open} open, {done} done, {review} in need of review".format(**shown) in ran.err
            assert f"Estimated accuracy now: {shown['accuracy']}" in ran.err


def test_the_forecast_of_a_first_answer_more_comes_true():
    answers = crowd([0.25] * 4, 3000, each=3)
    so_far = answers.filter(pl.int_range(pl.len()) % 3 < 2)
    progress = Progress(crowdloom.aggregate(so_far)._findings, Rules())
    asked = answers.filter(pl.col("task").is_in(np.flatnonzero(progress.standing.status == 0)))
    then = Progress(crowdloom.aggregate(pl.concat([so_far, asked]).unique())._findings, Rules())
    now, first, *_, last = progress.purchases
    assert (now.answers, first.answers) == (0, pytest.approx(progress.counts.open))
    assert now.accuracy < first.accuracy < last.accuracy
    assert first.accuracy == pytest.approx(then.standing.accuracy, abs=0.05)


@pytest.mark.parametrize("method", ["auto", "majority"])
@pytest.mark.parametrize("shares", [[0.9, 0.1], [0.99, 0.01], [0.94, 0.02, 0.02, 0.02]])
@pytest.mark.parametrize(("n_tasks", "each"), [(200, 3), (3000, 3), (1000, 5)])
def test_honest_workers_in_a_skewed_project_get_no_flag(shares, n_tasks, each, method):
    assert not flagged(crowdloom.aggregate(crowd(shares, n_tasks, each=each), method=method))


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.85, 0.15], [0.25] * 4])
def test_each_odd_worker_gets_their_own_flag(shares):
    odd = [
        lambda label, random: random.integers(len(shares), size=len(label)),
        lambda label, _: 0 * label,
        lambda label, _: np.where(label < 2, 1 - label, label),
    ]
    seconds = np.full(30, 20.0)
    seconds[3:6] = 1.5, 8, np.nan
    result = crowdloom.aggregate(crowd(shares, 2000, odd=odd))
    assert flagged(result, seconds) == {"0": [GUESSING], "1": [SAME], "2": [REVERSED], "3": [FAST]}


def test_a_few_answers_raise_no_flag():
    rows = faultless(40) + [(f"t{task}", "new", "ba"[task % 2]) for task in range(8)]
    assert not flagged(crowdloom.aggregate(table(rows)), np.array([20.0] * 5 + [0.5]))


def test_a_reversed_scale_is_flagged():
    answers = crowd([0.2] * 5, odd=[lambda label, _: 4 - label])
    assert flagged(crowdloom.aggregate(answers, ordered=True)) == {"0": [REVERSED]}


def test_ticks_are_flagged_over_all_options():
    odd = [
        lambda label, random: random.integers(2, size=len(label)),
        lambda label, _: 0 * label,
        lambda label, _: 1 - label,
    ]
    result = crowdloom.aggregate(ticking(4, odd), multi=True)
    assert flagged(result) == {"0": [GUESSING], "1": [SAME], "2": [REVERSED]}
    assert sorted(option.name for option in chapter(result).classes.options) == result.classes


def test_the_matrices_are_those_of_the_result():
    result = crowdloom.aggregate(PROJECTS["plain"][0])
    found = chapter(result)
    for worker in found.workers.rows[:5]:
        expected = 100 * result.confusion_matrix(worker.name)
        for _, _, shares, place in worker.confusion.rows:
            assert shares == pytest.approx(expected[place], abs=0.51)
    errors = result.confusions.filter(pl.col("truth") != pl.col("label"))
    worst = errors.group_by("truth", "label").agg(pl.sum("count")).sort("count").row(-1)
    first = found.classes.confusion.mix_ups[0]
    assert (first.truth, first.label, first.count) == pytest.approx(worst)


def test_of_very_many_workers_the_flagged_and_the_busiest_are_shown():
    passers_by = [(f"t{n % 60}", f"p{n}", "ab"[n % 2]) for n in range(1000)]
    lazy = [(f"t{task}", "lazy", "a") for task in range(40)]
    result = crowdloom.aggregate(table(faultless(60) + passers_by + lazy))
    shown = [worker.name for worker in chapter(result).workers.rows]
    assert shown[:6] == ["lazy", "w0", "w1", "w2", "w3", "w4"]
    assert "Not shown: 706 workers" in text_of(result.report())


SHAPES = {
    "one answer": (table([("t", "w", "a")]), {}),
    "one class": (table(faultless(20, labels="a")), {}),
    "one task": (table([("t", f"w{n}", "ab"[n % 3 == 0]) for n in range(300)]), {}),
    "one worker": (table(faultless(30, 1)), {}),
    "no doubt": (table(faultless()), {}),
    "all gold": (table(faultless(4)), {"gold": table(faultless(4, 1)).drop("worker")}),
    "unanswered": (table(faultless(4)), {"tasks": pl.DataFrame({"task": ["t0", "new"]})}),
    "no target": (crowd([0.5, 0.5], 50), {"target_accuracy": 1}),
    "1,000 classes": (crowdloom.simulate(n_tasks=1000, n_classes=1000).answers, {}),
    "nothing ticked": (ticking(2, [lambda label, _: 0 * label] * 7), {"multi": True}),
    "another method": (ticking(3), {"multi": True, "method": "bwa"}),
}


@pytest.mark.parametrize("name", SHAPES)
def test_any_shape_has_a_report_and_so_has_its_saved_model(name, tmp_path):
    answers, options = SHAPES[name]
    result = crowdloom.aggregate(answers, **options)
    result.save(tmp_path)
    for page in (result.report(), crowdloom.load(tmp_path).report()):
        assert "What to do next" in page
        assert not re.search(r"\b(nan|None|inf)\b", text_of(page))
    assert "estimated accuracy" in result._repr_html_()


def test_a_page_that_would_be_too_large_shows_less(monkeypatch):
    answers = crowd([0.5, 0.5], 50)
    questions = pl.concat(answers.with_columns(question=number) for number in range(4))
    monkeypatch.setattr("crowdloom.report.page.LARGEST_PAGE", 60_000)
    page = crowdloom.aggregate(questions).report()
    assert len(page.encode()) <= 60_000
    assert "Not shown" in page


def test_the_same_answers_give_the_same_bytes_in_any_order():
    answers = ticking(3, [lambda label, _: 1 - label])
    one, other = (crowdloom.aggregate(t, multi=True) for t in (answers, answers.reverse()))
    assert one.report() == other.report()


def test_without_pillow_an_image_is_its_name(tmp_path, monkeypatch):
    from PIL import Image

    Image.new("RGB", (900, 600), "red").save(tmp_path / "a.png")
    (tmp_path / "broken.png").write_text("no image")
    (tmp_path / "tasks.csv").write_text("task,image\nt0,a.png\nt1,broken.png\nt2,lost.png")
    result = crowdloom.aggregate(
        table(faultless(3)), tasks=tmp_path / "tasks.csv", method="majority"
    )
    assert result.report().count("<img") == 1
    monkeypatch.setitem(sys.modules, "PIL", None)
    assert "<img" not in result.report()
    assert "a.png" in result.report()


def test_jinja_loads_only_when_a_page_is_made():
    program = "import sys, crowdloom.api; assert 'jinja2' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
