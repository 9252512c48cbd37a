"""Platforms' exports: made-up files in their layouts, and real ones where they are present."""

import csv
import json
import zipfile

import layouts
import polars as pl
import pytest
from layouts import ANSWERS, FILES, TEXTS, annotation, delimited, lines, result

import crowdloom
from crowdloom import InputError, convert


def votes(plain, **match):
    return sorted(plain.answers.filter(True, **match).select("task", "worker", "label").rows())


@pytest.mark.parametrize("layout", FILES)
def test_each_layout_gives_the_same_project(write, layout):
    plain = convert(write("export.txt", FILES[layout]))
    assert votes(plain) == ANSWERS
    assert plain.tasks.rows() == [(str(n), text) for n, text in enumerate(TEXTS)]
    assert f"recognised as an export of {layout.partition(',')[0]}." in plain.summary
    if not layout.startswith(("Prodigy", "Argilla")):
        assert set(plain.answers["seconds"]) == {4}
    if layout in ("Toloka", "Appen"):
        assert plain.gold.rows() == [("0", "cat")]


@pytest.mark.parametrize("layout", [name for name in FILES if FILES[name][0] not in "[{"])
def test_an_export_that_went_through_a_spreadsheet(write, layout):
    rows = list(
        csv.DictReader(FILES[layout].splitlines(), delimiter="\t" if layout == "Toloka" else ",")
    )
    header, first, rest = delimited(rows, ";").split("\r\n", 2)
    text = "\r\n".join(["Our export", "", header, first, ";" * header.count(";"), header, rest])
    assert votes(convert(write("saved.csv", text.encode("utf-16")))) == ANSWERS
    text = "\n".join([header.upper().replace(";", " ;"), first, rest]).replace(
        "Rejected", "rejected "
    )
    assert [(t, w, v.lower()) for t, w, v in votes(convert(write("loud.csv", text)))] == ANSWERS


def test_numbers_as_python_and_pandas_write_them(write):
    text = FILES["Prodigy"].replace('"_input_hash": 1,', '"_input_hash": 1.0, "meta": NaN,')
    assert votes(convert(write("export.jsonl", text))) == ANSWERS


@pytest.mark.parametrize(
    ("layout", "left_out"),
    [
        (
            "Label Studio",
            ["6 × skipped", "6 × a draft", "6 × a model's", "outcome away: 'gold_label'"],
        ),
        ("Amazon MTurk", ["1 × rejected"]),
        ("Zooniverse", ["'T1' holds drawn marks"]),
        ("Toloka", ["1 × expired", "1 × rejected"]),
        ("Prodigy", ["1 × rejected", "1 × skipped"]),
        ("Argilla, flattened", ["6 × a draft"]),
        ("Appen", ["1 × failed quality control"]),
    ],
)
def test_the_summary_counts_what_is_left_out(write, layout, left_out):
    summary = crowdloom.aggregate(write("export", FILES[layout])).summary
    assert [part for part in left_out if part not in summary] == []


@pytest.mark.parametrize("layout", ["Label Studio", "Argilla"])
def test_predictions_join_on_request(write, layout):
    plain = convert(write("export.json", FILES[layout]), predictions=True)
    assert votes(plain, worker="v1") == [(str(n), "v1", "cat") for n in range(6)]


def test_a_skipped_task_is_not_assigned_again_and_an_unanswered_one_is(write):
    tasks = [*layouts.label_studio(), {"id": 6, "data": {"text": "new"}, "annotations": []}]
    path = write("export.json", json.dumps(tasks))
    assert crowdloom.assign(path, workers=["w9"], budget=9).rows() == [("w9", "6")]
    assert len(crowdloom.aggregate(path).labels) == 6


def test_label_studios_kinds_of_question(write):
    span = {"from_name": "names", "value": {"start": 0, "end": 2, "labels": ["x"]}}
    first = annotation(
        "a",
        result("flags", choices=["dark", "blurry"]),
        result("stars", rating=4),
        result("kind", taxonomy=[["animal", "cat"]]),
        result("why", text=["because"]),
        span,
        ground_truth=True,
    )
    second = annotation("b", result("stars", rating=2))
    tasks = [{"id": 1, "data": {}, "annotations": [first, second]}]
    plain = convert(write("export.json", json.dumps(tasks)))
    assert plain.answers.select("worker", "label", "question", "question_type").rows() == [
        ("a", '["dark", "blurry"]', "flags", "multi"),
        ("b", "[]", "flags", "multi"),
        ("a", "4", "stars", "ordered"),
        ("b", "2", "stars", "ordered"),
        ("a", "animal > cat", "kind", "choice"),
    ]
    assert len(plain.gold) == 3
    assert "'why' holds text; 'names' holds spans" in plain.summary
    tasks[0]["annotations"] = [annotation("a", span)]
    with pytest.raises(InputError, match=r"no question .* can be aggregated: 'names' holds spans"):
        convert(write("spans.json", json.dumps(tasks)))


def test_two_installs_need_two_options(write):
    def install(name, first):
        rows = [
            {"annotation_id": n, "annotator": 1, "choice": "xy"[n % 2], "id": first + n}
            | {"image": f"/data/upload/1/{first + n:08x}-img{n}.jpg"}
            for n in range(30)
        ]
        return write(f"{name}.csv", delimited(rows))

    files = [install("ann", 100), install("bo", 200)]
    with pytest.raises(InputError, match="Add --worker-per-file and --task-column image"):
        convert(files)
    labels = crowdloom.aggregate(files, worker_per_file=True, task_column="image").labels
    assert labels.select("task", "label", "answers").row(1) == ("img1.jpg", "y", 2)


def test_an_ambiguous_export_lists_the_choices(write):
    rows = [
        {
            "annotation_id": n,
            "annotator": 1,
            "id": n,
            "pet": "xy"[n % 2],
            "site": "abc"[n % 3],
            "text": f"t {n}",
        }
        for n in range(12)
    ]
    path = write("export.csv", delimited(rows))
    with pytest.raises(InputError, match=r"--question; the choices are 'pet', 'site'"):
        convert(path)
    plain = convert(path, questions=["pet"])
    assert set(plain.answers["label"]) == {"x", "y"}
    assert plain.tasks.columns == ["task", "text"]


def test_several_tasks_in_a_hit(write):
    inputs = {f"Input.url{n}": f"u{n}" for n in (1, 10, 2)} | {"Input.check": "u0"}
    answers = {f"Answer.pet_{n}": f"p{n}" for n in (1, 2, 10)} | {"Answer.check": "p0"}
    row = {"HITId": "h", "WorkerId": "w", "WorkTimeInSeconds": 30} | inputs | answers
    plain = convert(write("batch.csv", delimited([row])))
    assert votes(plain) == [("u1", "w", "p1"), ("u10", "w", "p10"), ("u2", "w", "p2")]
    assert set(plain.answers["seconds"]) == {10}
    assert "Left out 'check'" in plain.summary


@pytest.mark.parametrize("more", [{"Answer.q2": "easy"}, {"Answer.better": "one"}])
def test_a_pair_of_inputs_is_one_task(write, more):
    rows = [
        {"HITId": t, "WorkerId": w, "Input.s1": "a", "Input.s2": t, "Answer.q1": v, "Answer.q2": v}
        | more
        for t, w, v in ANSWERS
    ]
    assert votes(convert(write("batch.csv", delimited(rows))), question="q1") == ANSWERS


def test_a_field_that_holds_the_labels_is_no_content(write):
    rows = [
        row | {"Input.folder": ["Cat", "Dog"][int(row["HITId"]) % 2]} for row in layouts.mturk()
    ]
    assert convert(write("batch.csv", delimited(rows))).tasks.columns == ["task", "text"]


def test_one_tick_at_most_is_still_a_list(write):
    rows = layouts.zooniverse(lambda label: ["fur"] * (label == "cat"))
    assert set(convert(write("z.csv", delimited(rows))).answers["label"]) == {'["fur"]', "[]"}


def test_the_skipped_table_goes_with_several_questions(run, write):
    tasks = layouts.label_studio()
    tasks[0]["annotations"][0]["result"].append(result("flags", choices=["dark", "far"]))
    path = write("export.json", json.dumps(tasks))
    assert votes(convert(path, predictions=True), worker="v1", question="flags") == []
    run("convert", "export.json", "-o", "p")
    assert crowdloom.assign(["p/answers.csv", "p/skipped.csv"], workers=["w9"], budget=9).is_empty()


def test_an_export_serves_as_a_tasks_table(write):
    path = write("export.json", FILES["Label Studio"])
    fitted = crowdloom.aggregate(path, tasks=path, encoder="tfidf")
    assert fitted.predict(path)["task"].to_list() == [str(n) for n in range(6)]


def test_zooniverse_keeps_workflows_apart(write):
    rows = [
        *layouts.zooniverse(),
        *(row | {"workflow_id": 6} for row in layouts.zooniverse(lambda v: [v, "sky"])),
    ]
    assert crowdloom.aggregate(write("z.csv", delimited(rows))).questions == {
        "5/T0": "choice",
        "6/T0": "multi",
    }


def test_in_prodigy_a_rejected_suggestion_is_an_answer(write):
    shown = [
        {"text": "a", "label": "CAT", "_task_hash": n, "answer": a}
        for n, a in enumerate(["accept", "reject", "ignore"])
    ]
    assert votes(convert(write("ann.jsonl", lines(shown)))) == [
        ("0", "ann", "accept"),
        ("1", "ann", "reject"),
    ]


def test_a_genus_is_no_vote_against_its_species(write):
    def said(user, taxon, *ancestors, **more):
        return {"user": {"id": user}, "taxon": {"id": taxon, "ancestor_ids": ancestors}, **more}

    given = [
        said(1, 30, 3),
        said(2, 3),
        said(3, 3, disagreement=True),
        said(4, 31, 3, current=False),
    ]
    page = {"total_results": 1, "results": [{"id": 7, "identifications": given}]}
    assert votes(convert(write("page.json", json.dumps(page)))) == [
        ("7", "1", "30"),
        ("7", "3", "3"),
    ]


HISTORIES = {
    "eBird": "CATEGORY\tSCIENTIFIC NAME\tLOCALITY ID\tOBSERVATION DATE\tOBSERVER ID\tNOTE\t\n"
    'species\towl\tl1\t2026-01-02\tann\t"loud\t\nspuh\tgull sp.\tl1\t2026-01-02\tann\t\t\n'
    "issf\tjay\tl1\t2026-01-02\tbo\t\t\nspecies\tjay\tl1\t2026-01-02\tann\t\t\n",
    "iNaturalist": "id,observed_on,user_id,quality_grade,place_guess,taxon_id\n"
    "1,2026-01-02,ann,research,l1,owl\n2,2026-01-02,bo,research,l1,jay\n"
    "3,2026-01-02,ann,research,l1,jay\n4,2026-01-02,bo,needs_id,l1,\n",
    "Darwin Core": "gbifID\tspecies\tlocality\teventDate\trecordedBy\toccurrenceStatus\n"
    "1\towl\tl1\t2026-01-02/2026-01-09\tann\tPRESENT\n2\tjay\tl1\t2026-01-02\tbo | ann\tPRESENT\n"
    "3\ttit\tl1\t2026\tbo\tABSENT\n4\ttit\tl1\t2026\t\tPRESENT\n",
}


@pytest.mark.parametrize("platform", HISTORIES)
def test_observations_are_histories(run, write, platform):
    write("seen.csv", HISTORIES[platform])
    shown = run("convert", "seen.csv")
    seen = [f"{pair},l1,2026-01-02" for pair in ("ann,jay", "ann,owl", "bo,jay")]
    assert sorted(shown.out.splitlines()) == [*seen, "worker,task,place,date"]
    assert platform in shown.err
    assert "Left out 1 row" in shown.err
    assert "\nbo,owl,1," in run("recommend", "seen.csv").out
    assert "crowdloom recommend" in run("aggregate", "seen.csv").err


def test_a_darwin_core_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "dwca.zip", "w") as archive:
        archive.writestr("meta.xml", "<archive><core><files><location>occurrence.txt</location>")
        archive.writestr("occurrence.txt", HISTORIES["Darwin Core"])
        archive.writestr("rights.txt", "none")
    assert len(convert(tmp_path / "dwca.zip").history) == 3


def test_an_export_of_answers_is_a_history_too(write):
    assert "18 pairs" in crowdloom.fit_recommender(write("e.json", FILES["Label Studio"])).summary


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            FILES["Zooniverse"].replace('""T1""', '""T1"":', 1),
            "row 2: annotations is not whole JSON",
        ),
        (
            FILES["Label Studio, indented"].replace('"lead_time": 4', '"lead_time": []', 1),
            "line 2, record 1: not as",
        ),
        ("_unit_id,_worker_id\n1,a\n", "no column of answers"),
        (FILES["Prodigy"].replace("}\n", "\n", 3), "not a whole JSON"),
        (FILES["Amazon MTurk"].replace(",w1,", ",,", 1), "row 3: there is a label, but the worker"),
        (
            "_unit_id,_unit_state,pet,pet:confidence\n1,finalized,cat,1\n",
            "Download the full report",
        ),
        (
            '[{"annotations": [], "data": ' + '{"a":' * 80 + "1" + "}" * 81 + "]",
            "limit of 64 levels",
        ),
    ],
    ids=range(7),
)
def test_a_broken_export_is_named_by_its_place(write, text, message):
    with pytest.raises(InputError, match=message):
        crowdloom.aggregate(write("export", text))


def test_converted_tables_give_the_exports_result(run, write, tmp_path):
    write("export.tsv", FILES["Toloka"])
    assert (
        "Wrote answers.csv, gold.csv, tasks.csv, skipped.csv"
        in run("convert", "export.tsv", "-o", "p").err
    )
    again = run("aggregate", "p/answers.csv", "p/skipped.csv", "--gold", "p/gold.csv")
    assert again.out == run("aggregate", "export.tsv").out
    assert "--overwrite" in run("convert", "export.tsv", "-o", "p").err


def test_the_content_of_an_export_is_used_unless_it_cannot_be(write):
    crowd = crowdloom.simulate(n_tasks=200, crowd="topics", answers_per_task=2)
    rows = crowd.answers.join(crowd.tasks, on="task").to_dicts()
    names = {"task": "HITId", "worker": "WorkerId", "label": "Answer.pet"}
    path = write(
        "a.csv", delimited([{names.get(k, f"Input.{k}"): v for k, v in r.items()} for r in rows])
    )
    given = crowdloom.aggregate(crowd.answers, tasks=crowd.tasks).labels
    assert crowdloom.aggregate(path).labels["confidence"].to_list() == pytest.approx(
        given["confidence"].to_list()
    )
    assert "topic" not in crowdloom.aggregate(path, export_content=False).labels
    write(
        "a.csv",
        delimited(
            [
                {names[k]: r[k] for k in names} | {"Input.photo": f"{r['task']}x{r['f0']}.jpg"}
                for r in rows
            ]
        ),
    )
    assert "The content beside the answers is not used" in crowdloom.aggregate(path).summary


# The question that the index counts, where a file has several.
COUNTED = {
    "community": "species",
    "webhook": "species",
    "rejected": "poem1rating",
    "task_answers": "category",
}
COUNTED |= {"survey": "T3", "many": "T3"}


def test_the_real_samples_give_their_counts(samples):
    index = pl.read_csv(samples / "INDEX.tsv", separator="\t", quote_char=None)
    found = {}
    for name in index["file"]:
        plain = convert(samples / name)
        rows = plain.history if plain.answers is None else plain.answers
        for start, question in COUNTED.items():
            rows = (
                rows.filter(question=question) if name.partition("/")[2].startswith(start) else rows
            )
        labels = None
        if plain.answers is not None:
            several = "multi" in rows.get_column("question_type", default=pl.Series([""]))
            labels = (
                rows["label"].str.json_decode(pl.List(str)).explode() if several else rows["label"]
            ).n_unique()
            assert (
                len(crowdloom.aggregate(samples / name, encoder="tfidf").labels)
                >= rows["task"].n_unique()
            )
        found[name] = (len(rows), rows["task"].n_unique(), rows["worker"].n_unique(), labels)
    assert found == {
        r[0]: r[1:] for r in index.select("file", "answers", "tasks", "workers", "labels").rows()
    }
