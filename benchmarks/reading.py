"""Reading large files, beside the time that Python's own modules take merely to parse them."""

import csv
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TextIO

import crowdloom
from benchmarks.markdown import show
from benchmarks.speed import COMMAND, MILLION, medians, process

SIZE = 200_000_000
# Each program prints the seconds of its work, without its imports.
TIMED = "import sys, time\n{}\nstart = time.perf_counter()\n{}\nprint(time.perf_counter() - start)"
READ = TIMED.format(
    "from crowdloom.formats.options import TableOptions\n"
    "from crowdloom.formats.survey import read_survey",
    "read_survey([sys.argv[1]], None, (), None, TableOptions())",
)
PARSE = {
    ".json": TIMED.format("import json", "tasks = json.load(open(sys.argv[1], 'rb'))"),
    ".csv": TIMED.format(
        "import csv", "for row in csv.reader(open(sys.argv[1], newline='')): pass"
    ),
}


def _label_studio(tasks: list[dict[str, Any]], file: TextIO) -> None:
    """The tasks over and over, each time with other ids, texts and workers."""
    for number in count():
        task = json.loads(json.dumps(tasks[number % len(tasks)])) | {"id": number}
        task["data"] = {name: f"{value} {number}" for name, value in task["data"].items()}
        for place, annotation in enumerate(task["annotations"]):
            by, worker = annotation["completed_by"], (number * 7 + place) % 500
            named = isinstance(by, dict)
            annotation["completed_by"] = by | {"email": f"w{worker}"} if named else worker
        file.write(("," if number else "[") + json.dumps(task, separators=(",", ":")))
        if file.tell() > SIZE:
            break
    file.write("]")


def _zooniverse(rows: list[dict[str, str]], file: TextIO) -> None:
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    for number in count():
        turn, row = number // len(rows), rows[number % len(rows)]
        subject = f"{row['subject_ids']}{turn:05}"
        changed = {
            "classification_id": number,
            "user_name": f"{row['user_name']}{turn % 200}",
            "subject_ids": subject,
            "subject_data": row["subject_data"].replace(row["subject_ids"], subject),
        }
        writer.writerow(row | changed)
        if file.tell() > SIZE:
            return


def _bare_tasks() -> list[dict[str, Any]]:
    """The hardest case: nothing in the file that a reader could skip."""
    results = [{"from_name": "pet", "value": {"choices": [pet]}} for pet in ("cat", "dog", "cat")]
    annotations = [{"completed_by": 1, "result": [result]} for result in results]
    return [{"data": {"text": "a pet"}, "annotations": annotations}]


def _files(samples: Path) -> Iterator[tuple[str, str, Callable[[TextIO], object]]]:
    def clean(file: TextIO) -> None:
        crowdloom.simulate(**MILLION).answers.write_csv(file)

    studio = {"Enterprise": "enterprise_completed_by_object", "Community": "community_1.23.2"}
    for edition, name in studio.items():
        tasks = json.loads((samples / "label_studio" / f"{name}.json").read_bytes())
        yield f"Label Studio {edition}", ".json", partial(_label_studio, tasks)
    yield "Label Studio, bare minimum", ".json", partial(_label_studio, _bare_tasks())
    for kind, name in {"survey": "survey_task", "questions": "many_workflow_versions"}.items():
        with (samples / "zooniverse" / f"{name}.csv").open(newline="") as file:
            yield f"Zooniverse {kind}", ".csv", partial(_zooniverse, list(csv.DictReader(file)))
    yield "A plain table of a million answers", ".csv", clean


def large_files(data: Path) -> None:
    def inside(program: str, file: Path, printed: Path) -> list[float]:
        _, mebibytes = process([sys.executable, "-c", program, file], printed)
        return [float(printed.read_text()), mebibytes]

    def rows(folder: Path) -> Iterator[list[str]]:
        for name, ending, write in _files(data.parent / "exports"):
            file, printed = folder / f"export{ending}", folder / "printed"
            with file.open("w", newline="") as opened:
                write(opened)
            convert = [*COMMAND, "convert", file, "-o", folder / "plain", "--overwrite"]
            (parsed, _), (read, peak), (converted, _) = medians(
                partial(inside, PARSE[ending], file, printed),
                partial(inside, READ, file, printed),
                partial(process, convert, printed),
                runs=3,
            )
            times = (f"{parsed:.2f}", f"{read:.2f}", f"{read / parsed:.1f}×")
            size = f"{file.stat().st_size / 1e6:.0f}"
            yield [name, size, *times, f"{peak:,.0f}", f"{converted:.1f}"]

    header = ["File", "MB", "`json` or `csv`, s", "Read, s", "Ratio", "MiB", "`convert`, s"]
    with tempfile.TemporaryDirectory() as scratch:
        show("Reading large files", header, rows(Path(scratch)))
