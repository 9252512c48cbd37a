"""Wide tables, workbooks, files for each rater, and other encodings."""

import gzip
import zipfile

import polars as pl
import pytest
import xlsxwriter
from crowds import row

import crowdloom
from crowdloom import InputError, convert

GRID = [
    ["task", "ann", "bo", "zoë"],
    ["t1", 1, 1, 0],
    ["t2", 0, None, 0],
    ["t3", 2, 1, 2],
    ["t4", None, 2, 2],
    ["t5", 1, 0, None],
]
LONG = sorted(
    (cells[0], worker, str(label))
    for cells in GRID[1:]
    for worker, label in zip(GRID[0][1:], cells[1:], strict=True)
    if label is not None
)


def text_of(grid, separator=","):
    return "".join(separator.join("" if c is None else str(c) for c in r) + "\n" for r in grid)


def rows(*files, **options):
    return sorted(convert(list(files), **options).answers.select("task", "worker", "label").rows())


@pytest.fixture
def book(tmp_path):
    def workbook(sheets, hidden=()):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as file:
            for title, grid in sheets.items():
                sheet = file.add_worksheet(title)
                for number, cells in enumerate(grid):
                    sheet.write_row(number, 0, cells)
                if title in hidden:
                    sheet.hide()
        return tmp_path / "book.xlsx"

    return workbook


WIDE = text_of(GRID)
PLAIN = text_of([["task", "worker", "label"], *LONG])


@pytest.mark.parametrize(
    "content",
    [
        WIDE,
        WIDE.replace("task", "Item"),
        WIDE.replace("task", ""),
        WIDE.replace(",,", ",NA,").replace(",\n", ",nan\n"),
        "Ratings, spring\n\n" + WIDE.replace("task", "id").replace("t3", ",,,\nt3"),
        "Ratings;;;\n" + text_of(GRID, ";").replace("task", "Nr").replace("\n", "\r\n"),
        WIDE.replace("t4", "task,ann,bo,zoë\nt4"),
        WIDE.replace(",", " , "),
        text_of(GRID, "\t").encode("utf-16"),
        WIDE.encode("cp1252"),
        PLAIN.encode("cp1252"),
        PLAIN.encode("utf-16-le"),
        PLAIN.encode("utf-32"),
        PLAIN.replace("t2,ann", " t2 ,ann\xa0"),
        PLAIN.replace("\n", "\r\r\n"),
        PLAIN.replace("\n", ",,\n").replace("label,,", "label"),
    ],
    ids=range(16),
)
def test_the_same_answers_however_they_are_saved(write, content):
    assert [(t, w, label.strip()) for t, w, label in rows(write("a.csv", content))] == LONG


def test_whole_numbers_with_decimals_are_the_same_ids_and_labels(write):
    clean = "task,worker,label\n1,7,2\n1,8,2.5\n2,7,2\n2,8,2\n"
    saved = "task;worker;label\n1;7;2\n1,0;8;2,5\n2.0;7,0;2,0\n2;8;2\n"
    gold = write("gold.csv", "Task;Label\n 1.0;2,5\n")
    one, two = (crowdloom.aggregate(write("a.csv", text), gold=gold) for text in (clean, saved))
    assert one.probabilities.equals(two.probabilities)
    assert "took stray spaces or .0 off 2 task ids" in two.summary
    assert len(crowdloom.aggregate(write("a.csv", saved), exact_ids=True).labels) == 4
    odd = write("odd.csv", "task,worker,label\n007,a,x\n7,a,x\n7.0,a,y\n")
    assert crowdloom.aggregate(odd).labels["task"].to_list() == ["7", "007", "7.0"]


def test_an_encoding_is_named_and_can_be_given(write):
    path = write("a.csv", "task,worker,label\n1,a,żółć\n2,a,łąka\n".encode("cp1250"))
    assert "--encoding" in crowdloom.aggregate(path).summary
    assert set(crowdloom.aggregate(path, encoding="cp1250").classes) == {"żółć", "łąka"}
    with pytest.raises(InputError, match="unknown encoding"):
        crowdloom.aggregate(path, encoding="rot13")


def test_sums_notes_and_gold_are_no_raters(write):
    more = [["Gold", "Mean", "Agreed", "Notes"], [1, 0.7, 1, "hard"], *[[None, 1, 2, None]] * 4]
    texts = ["text", "a", "b", "c", "d", "e"]
    grid = [[r[0], text, *r[1:], *m] for r, text, m in zip(GRID, texts, more, strict=True)]
    plain = convert(write("a.csv", text_of(grid)))
    assert sorted(plain.answers.rows()) == LONG
    assert plain.gold.rows() == [("t1", "1")]
    assert plain.tasks.columns == ["task", "text"]
    assert "Left out as no raters: 'Mean', 'Agreed', 'Notes'" in plain.summary


def test_raters_that_share_a_name_or_have_none(write):
    alike = [["task", "score", "score", "score", "chosen"], *([*r, 1] for r in GRID[1:])]
    assert {w for _, w, _ in rows(write("a.csv", text_of(alike)))} == {
        "score B",
        "score C",
        "score D",
    }
    bare = rows(write("b.csv", text_of(r[1:] for r in GRID[1:])))
    assert bare[:4] == [("1", "1", "1"), ("1", "2", "1"), ("1", "3", "0"), ("2", "1", "0")]
    assert len(bare) == len(LONG)
    named = rows(write("c.csv", text_of(GRID[1:])))
    assert [task for task, _, _ in named] == [task for task, _, _ in LONG]
    assert {w for _, w, _ in rows(write("d.csv", WIDE), raters=["ann", "C:C"])} == {"ann", "bo"}


def test_numbered_tasks_are_no_rater(write):
    grid = [["id", *GRID[0][1:]], *([n, *r[1:]] for n, r in enumerate(GRID[1:]))]
    assert {worker for _, worker, _ in rows(write("a.csv", text_of(grid)))} == {"ann", "bo", "zoë"}


def test_a_wide_frame():
    frame = pl.DataFrame(GRID[1:], GRID[0], orient="row")
    assert rows(frame) == LONG
    assert sorted(convert(frame.to_pandas()).answers.itertuples(index=False)) == LONG


@pytest.mark.parametrize("header", ["item,rater,answer\n", "task,who,said\n", ""])
def test_a_long_table_under_other_names_is_not_taken_for_a_wide_one(write, header):
    text = "".join(
        f"{task},{worker},{task * worker % 3}\n" for task in range(9) for worker in range(3)
    )
    with pytest.raises(InputError, match="no column"):
        convert(write("a.csv", header + text))


BIG = [["item", "ann", "bo", "cy"], *([f"t{n}", n % 3, n % 3, n % 2] for n in range(12))]


@pytest.mark.parametrize(
    "grid",
    [
        [["Study", "Birds", None, None], ["Date", "2026-01-01", None, None], *BIG],
        [["Coding", None, "v2", None], ["Photo", *BIG[0][1:]], *BIG[1:]],
        [*BIG, ["Mean", 1.2, 1.2, 0.5], ["SD", 0.3, 0.3, 0.2]],
        [[*BIG[0], "ann confidence", "batch", "Max"], *([*r, 1, 2, max(r[1:])] for r in BIG[1:])],
        [["rater", *(r[0] for r in BIG[1:])], *list(zip(*BIG, strict=True))[1:]],
    ],
    ids=["facts above", "title in two cells", "sums below", "no raters", "a row for each rater"],
)
def test_wide_tables_as_people_lay_them_out(write, book, grid):
    clean = rows(write("clean.csv", text_of(BIG)))
    assert rows(write("a.csv", text_of(grid))) == rows(book({"Sheet1": grid})) == clean


def test_raters_with_awkward_names(write):
    for names in (["1", "2", "0"], ["Max", "Min", "Tom"], ["label", "label 2", "label 3"]):
        path = write("a.csv", text_of([["photo", *names], *BIG[1:]]))
        assert {worker for _, worker, _ in rows(path)} == set(names)


def test_letters_count_from_column_a(book):
    path = book({"Sheet1": [[], *([None, *cells] for cells in BIG)]})
    assert {worker for _, worker, _ in rows(path, raters=["C:D"])} == {"ann", "bo"}


def test_a_row_without_its_id_is_named(write):
    with pytest.raises(InputError, match="row 14: its id is blank"):
        convert(write("a.csv", text_of([*BIG, [None, 12, 12, 6]])))


def test_a_pandas_index_holds_the_ids():
    frame = pl.DataFrame(BIG[1:], BIG[0], orient="row").to_pandas().set_index("item")
    for given in (frame, frame.rename_axis(None), frame.reset_index(drop=True)):
        assert crowdloom.aggregate(given).labels["task"].tolist() == given.index.tolist()


def test_several_questions_in_wide_tables(write, book):
    cells = [[*r[:3], r[3], r[3]] for r in BIG[1:]]
    flat = [["item", "ann_size", "bo_size", "ann_hue", "bo_hue"], *cells]
    merged = [[None, "size", None, "hue", None], ["item", "ann", "bo", "ann", "bo"], *cells]
    apart = {"size": [r[:3] for r in merged[1:]], "hue": [[r[0], *r[3:]] for r in merged[1:]]}
    found = []
    for path in (write("flat.csv", text_of(flat)), write("two.csv", text_of(merged)), book(apart)):
        with pytest.raises(InputError, match="with --raters"):
            convert(path)
        found.append(sorted(convert(path, raters=["ann", "bo"]).answers.rows()))
    assert found[0] == found[1] == found[2]
    assert ("t5", "bo", "1", "hue") in found[0]


def test_batches_that_share_their_ids_are_refused(book):
    def batch(name):
        return [["id", "text", "ann", "bo"], *([n, f"{name}{n}", n % 2, n % 2] for n in range(8))]

    with pytest.raises(InputError, match="the same ids for different tasks"):
        convert(book({"one": batch("a"), "two": batch("b")}))


def test_questions_beside_a_column_of_people_are_no_raters(write):
    text = "".join(f"{n},w{n % 3},{n % 2},{n % 2},{n % 2}\n" for n in range(12))
    with pytest.raises(InputError, match="--question one for each question"):
        convert(write("a.csv", "id,user,size,hue,mood\n" + text))


def by_rater():
    return {
        w: [["Task", "Label"], *([t, v] for t, who, v in LONG if who == w)] for w in GRID[0][1:]
    }


def test_a_file_for_each_rater(write, tmp_path):
    files = [write(f"{worker}.csv", text_of(grid)) for worker, grid in by_rater().items()]
    assert rows(*files) == LONG
    (tmp_path / "more").mkdir()
    with pytest.raises(InputError, match="it would be the worker 'ann'"):
        convert([files[0], write("more/ann.csv", "task,label\nt1,2\n")])
    with pytest.raises(InputError, match="no column 'worker'"):
        convert([files[0], write("team.csv", "task,annotator,label\nt1,al,2\nt1,di,1\n")])


def test_a_sheet_for_each_rater_beside_others(book):
    others = {
        "Read me": [["Please rate each item"], ["from 0 to 2"]],
        "Consensus": [["task", "label"], ["t1", 2]],
        "gold": [["task", "label"], ["t5", 0]],
        "old": [["task", "label"], ["t1", 2]],
    }
    path = book(by_rater() | others, hidden=["old"])
    plain = convert(path)
    assert sorted(plain.answers.rows()) == LONG
    assert plain.gold.rows() == [("t5", "0")]
    assert all(title in plain.summary for title in others)
    assert {worker for _, worker, _ in rows(path, sheet="BO", worker_per_file=True)} == {"bo"}


def test_every_table_can_be_a_workbook(book, write):
    titled = [["Our project"], [], ["Task", "Worker", "Label"], *LONG[:3], [], *LONG[3:]]
    assert rows(book({"a": titled})) == rows(book({"a": [["Ratings"], [], *GRID]})) == LONG
    tasks = [["task", "size"], *([f"t{n}", n / 2] for n in range(7))]
    path = book({"tasks": tasks, "gold": [["task", "label"], ["t1", 0.0]]})
    labels = crowdloom.aggregate(write("a.csv", PLAIN), tasks=path, gold=path).labels
    assert len(labels) == 7
    assert row(labels, task="t1")["label"] == "0"
    history = book({"seen": [["Worker", "Task", "Count"], ["a", "owl", 2], ["b", "jay", 1.5]]})
    assert crowdloom.fit_recommender(history).recommend("a")["task"].to_list() == ["jay"]


def test_a_fault_in_a_sheet_is_named(book):
    with pytest.raises(InputError, match=r"sheet 'bo', row 3: there is a label, but the task"):
        crowdloom.aggregate(book(by_rater() | {"bo": [[], ["task", "label"], [None, 1]]}))


def test_a_far_cell_is_refused_before_the_sheet_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as file:
        sheet = file.add_worksheet()
        sheet.write("A1", "task")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="over the limit of 50,000,000 cells"):
        convert(tmp_path / "far.xlsx")


def test_archives(write, tmp_path):
    assert rows(write("a.csv.gz", gzip.compress(PLAIN.encode()))) == LONG
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("inner/answers.csv", PLAIN)
    assert rows(tmp_path / "a.zip") == LONG
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("other.csv", PLAIN)
    with pytest.raises(InputError, match="must hold one table"):
        convert(tmp_path / "a.zip")


@pytest.mark.parametrize("given", [["GRFF=giraffe", "?="], ["map.csv"], ["bare.csv"]])
def test_a_label_map_renames_answers_and_gold(run, write, given):
    write("a.csv", "task,worker,label\n1,a,GRFF\n1,b,giraffe\n1,c,?\n2,a,lion\n3,a,lion\n")
    write("gold.csv", "task,label\n3,grff\n")
    write("map.csv", "To;From\ngiraffe;GRFF\n;?\n")
    write("bare.csv", "GRFF,giraffe\n?,\n")
    words = [word for one in given for word in ("--label-map", one)]
    shown = run("aggregate", "a.csv", "--gold", "gold.csv", "--method", "majority", *words)
    assert shown.out.splitlines()[1:] == ["1,giraffe,1.0,2", "2,lion,1.0,1", "3,giraffe,1.0,1"]
    assert "Skipped 1 row" in shown.err
