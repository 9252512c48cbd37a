"""The report and the notebook views in headless Chromium."""

import os
import shutil
from types import SimpleNamespace

import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import crowdloom

HOSTILE = [
    "<script>window.hit=1</script>",
    "</script><b id=hit>",
    "{{ 7*7 }}{% raw %}",
    "=cmd()",
    "\"'><img src=x onerror=window.hit=1>",
    "<!--&amp;",
]
ADDRESS = "https://images.invalid/cat.png"
WATCH = "window.broken = []; addEventListener('securitypolicyviolation', e => broken.push(e.type))"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Open a page as a file. Afterwards it must have asked for nothing and broken nothing."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True)
    page, file, trouble = context.new_page(), tmp_path / "page.html", []
    page.add_init_script(WATCH)
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))
    page.on("pageerror", trouble.append)
    page.on("console", trouble.append)

    def opened(text):
        file.write_text(text, "utf-8")
        page.goto(file.as_uri())
        return page

    opened.trouble = trouble
    yield opened
    assert not page.evaluate("broken.length || window.hit || document.getElementById('hit')")
    assert not trouble
    context.close()


@pytest.fixture(scope="module")
def plain():
    answers = crowdloom.simulate(n_tasks=300, n_workers=20).answers
    return crowdloom.aggregate(answers.sample(fraction=0.8, seed=0)).report()


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Each hostile text is a task, a worker, a label, a question, a column and a cell."""
    folder, made = tmp_path_factory.mktemp("hostile"), crowdloom.simulate(n_tasks=6, n_classes=6)
    answers = pl.DataFrame(
        [
            (task, worker, HOSTILE[(t + (w == q)) % 6], question)
            for q, question in enumerate(HOSTILE)
            for t, task in enumerate(HOSTILE)
            for w, worker in enumerate(HOSTILE)
        ],
        ["task", "worker", "label", "question"],
        orient="row",
    )
    file = folder / "answers.csv"
    answers.write_csv(file)
    Image.new("RGB", (900, 600), "red").save(folder / "<i>.png")
    columns = {"task": HOSTILE, "far": ADDRESS, "near": "<i>.png", HOSTILE[0]: HOSTILE}
    pl.DataFrame(columns).write_csv(folder / "tasks.csv")
    result = crowdloom.aggregate(file, tasks=folder / "tasks.csv", method="zencrowd")
    return SimpleNamespace(result=result, answers=answers, made=made)


def column(page, place):
    cells = page.locator(f".workers > tbody > tr:first-child > :nth-child({place})")
    return cells.evaluate_all("cells => cells.map(cell => cell.dataset.key ?? cell.textContent)")


def test_hostile_text_stays_text(show, hostile):
    page = show(hostile.result.report())
    for place in (".id", ".workers th button", ".matrix th", ".question h2", "dd", ".votes td"):
        shown = page.locator(place).all_text_contents()
        assert all(any(t.startswith(text[:30]) for t in shown) for text in HOSTILE), place
    assert HOSTILE[0] in page.locator("dt").all_text_contents()
    assert page.locator("script").count() == 1
    assert not any("cmd" in text for text in page.locator(".command").all_text_contents())


def test_notes_topics_and_file_names_stay_text(show, tmp_path):
    made, source = crowdloom.simulate(n_tasks=100, crowd="topics"), tmp_path / "<b id=hit>.csv"
    tasks = made.tasks.rename(lambda name: name.replace("f", "<i id=hit>"))
    tasks.write_csv(source)
    page = show(crowdloom.aggregate(made.answers, tasks=tasks, sources=[source]).report())
    assert source.name in page.locator("#sources-1 table").first.text_content()
    for place in ("#sources-1 details", ".notes"):
        assert "<i id=hit>" in page.locator(place).first.text_content()


def test_a_local_image_is_embedded_and_an_address_is_not(show, hostile):
    page = show(hostile.result.report())
    assert ADDRESS in page.locator("dd").all_text_contents()
    widths = page.locator("img").evaluate_all("images => images.map(i => i.naturalWidth)")
    assert widths == [200] * page.locator(".card").count()


def test_the_policy_stops_a_script_that_is_not_the_pages_own(show, plain):
    page = show(plain.replace("</main>", "</main><script>window.hit=1</script>"))
    page.wait_for_function("() => broken.length == 1")
    assert page.evaluate("broken.pop()") == "securitypolicyviolation"
    show.trouble.clear()


def test_workers_sort_by_mouse_and_by_keyboard(show, plain):
    page = show(plain)
    page.get_by_role("button", name="Answers").click()
    counts = [int(count) for count in column(page, 2)]
    assert counts == sorted(counts, reverse=True)
    page.keyboard.press("Tab")
    for key, direction in (("Enter", "descending"), ("Space", "ascending")):
        page.keyboard.press(key)
        shares = [float(share) for share in column(page, 3)]
        assert shares == sorted(shares, reverse=direction == "descending")
        assert page.locator(f"[aria-sort={direction}]").all_text_contents() == ["Accuracy"]
    page.get_by_role("button", name="Worker").click()
    assert column(page, 1) == [f"w{number}" for number in range(20)]


def test_a_worker_opens_and_the_table_unfolds(show, plain):
    page = show(plain)
    workers, matrices = page.locator("[aria-expanded]:visible"), page.locator(".workers .matrix")
    assert (workers.count(), matrices.first.is_visible()) == (12, False)
    workers.first.press("Enter")
    page.get_by_role("button", name="Show all").click()
    assert (workers.count(), matrices.first.is_visible()) == (20, True)


def test_a_link_opens_its_question(show, hostile):
    page = show(hostile.result.report())
    assert not page.locator("#tasks-3").is_visible()
    page.locator("#questions a").nth(2).click()
    assert page.locator("#tasks-3").is_visible()


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_is_no_wider_than_the_window(show, plain, hostile, width):
    for text in (plain, hostile.result.report()):
        page = show(text)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_notebook_views_keep_text_as_text_and_take_the_notebooks_colours(show, hostile):
    views = [
        hostile.result,
        crowdloom.plan(hostile.answers, workers=[HOSTILE[0] + "new"], budget=3, min_answers=7),
        crowdloom.replay(hostile.made.answers, hostile.made.truth, orders=1),
    ]
    fragments = "".join(view._repr_html_() for view in views)
    page = show(f'<meta charset="utf-8"><body style="color:rgb(1, 2, 3)">{fragments}')
    cells = page.locator("td")
    assert {*HOSTILE, HOSTILE[0] + "new"} <= set(cells.all_text_contents())
    assert cells.first.evaluate("cell => getComputedStyle(cell).color") == "rgb(1, 2, 3)"
    assert page.locator("style, script, link, img").count() == 0
