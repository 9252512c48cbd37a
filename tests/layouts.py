"""One small made-up project, written as each platform exports it."""

import csv
import io
import json

TEXTS = [f"item {n}" for n in range(6)]
# Three workers, of whom one errs on each task.
ANSWERS = [
    (str(task), f"w{worker}", ["cat", "dog"][(task + (task % 3 == worker)) % 2])
    for task in range(6)
    for worker in range(3)
]


def delimited(rows, separator=","):
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, names, delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def result(question, **value):
    return {"from_name": question, "type": next(iter(value)), "value": value}


def annotation(worker, *results, **more):
    return {"completed_by": {"id": 1, "email": worker}, "result": list(results), **more}


def on(task):
    return [(worker, label) for name, worker, label in ANSWERS if name == str(task)]


def label_studio():
    def task(n):
        done = [annotation(w, result("pet", choices=[v]), lead_time=4) for w, v in on(n)]
        return {
            "id": n,
            "data": {"text": TEXTS[n], "gold_label": "cat"},
            "annotations": [
                *done,
                annotation("w9", result("pet", choices=["cat"]), was_cancelled=True),
            ],
            "drafts": [annotation("w9", result("pet", choices=["dog"]))],
            "predictions": [{"model_version": "v1", "result": [result("pet", choices=["cat"])]}],
        }

    return [task(n) for n in range(6)]


def flat():
    return [
        {
            "text": TEXTS[int(t)],
            "id": int(t),
            "pet": v,
            "annotator": w,
            "annotation_id": n,
            "lead_time": 4,
        }
        for n, (t, w, v) in enumerate(ANSWERS)
    ]


def mturk(answer=lambda label: {"Answer.pet": label}):
    def row(task, worker, label, status="Submitted"):
        fixed = {"HITId": task, "WorkerId": worker, "AssignmentStatus": status}
        fixed |= {"WorkTimeInSeconds": 4, "LifetimeApprovalRate": "99%"}
        return fixed | {"Input.text": TEXTS[int(task)]} | answer(label)

    return [*(row(*one) for one in ANSWERS), row("0", "w9", "cat", "Rejected")]


def zooniverse(value=lambda label: label):
    times = {"started_at": "2026-01-01T10:00:00.000Z", "finished_at": "2026-01-01T10:00:04.000Z"}
    drawn = {"task": "T1", "value": [{"x": 1, "y": 2}]}
    return [
        {
            "classification_id": n,
            "user_name": w,
            "user_id": "",
            "workflow_id": 5,
            "workflow_version": "1.10",
            "metadata": json.dumps(times),
            "annotations": json.dumps([{"task": "T0", "value": value(v)}, drawn]),
            "subject_data": json.dumps({t: {"retired": {"id": n}, "text": TEXTS[int(t)]}}),
            "subject_ids": t,
        }
        for n, (t, w, v) in enumerate(ANSWERS)
    ]


def toloka():
    def row(task, worker, label, status="APPROVED"):
        return {
            "INPUT:text": TEXTS[int(task)],
            "OUTPUT:pet": label,
            "GOLDEN:pet": "cat" if task == "0" else "",
            "ASSIGNMENT:task_id": task,
            "ASSIGNMENT:assignment_id": f"page of {worker}",
            "ASSIGNMENT:worker_id": worker,
            "ASSIGNMENT:status": status,
            "ASSIGNMENT:started": "2026-01-01T10:00:00.000",
            "ASSIGNMENT:submitted": "2026-01-01T10:00:24.000",
        }

    return [
        *(row(*one) for one in ANSWERS),
        row("1", "w9", "", "EXPIRED"),
        row("1", "w8", "cat", "REJECTED"),
    ]


def prodigy():
    def line(task, worker, label, answer="accept"):
        hashes = {"_input_hash": int(task), "_task_hash": -int(task) - 1, "_annotator_id": worker}
        shown = {"text": TEXTS[int(task)], "options": [{"id": "cat"}, {"id": "dog"}]}
        return shown | hashes | {"accept": [label], "answer": answer}

    return [
        *(line(*one) for one in ANSWERS),
        line("0", "w9", "cat", "reject"),
        line("1", "w9", "cat", "ignore"),
    ]


def argilla():
    return [
        {
            "id": str(n),
            "fields": {"text": TEXTS[n]},
            "responses": {"pet": [{"value": v, "user_id": w} for w, v in on(n)]},
            "suggestions": {"pet": {"value": "cat", "agent": "v1"}},
        }
        for n in range(6)
    ]


def argilla_flat():
    return [
        {
            "id": str(n),
            "text": TEXTS[n],
            "pet.responses": [*(v for _, v in on(n)), "cat"],
            "pet.responses.users": [*(w for w, _ in on(n)), "w9"],
            "pet.responses.status": ["submitted"] * 3 + ["draft"],
            "pet.suggestion": "cat",
        }
        for n in range(6)
    ]


def appen():
    def row(task, worker, label, tainted="false"):
        fixed = {"_unit_id": task, "_worker_id": worker, "_tainted": tainted, "_trust": 0.9}
        fixed |= {"_started_at": "1/2/2026 10:00:00", "_created_at": "1/2/2026 10:00:24"}
        return fixed | {"pet": label, "text": TEXTS[int(task)], "pet_gold": "Cat" * (task == "0")}

    return [*(row(*one) for one in ANSWERS), row("1", "w9", "cat", "true")]


def as_boxes(label):
    return {f"Answer.pet.{option}": str(option == label).lower() for option in ("cat", "dog")}


def as_form(label):
    return {
        "Answer.taskAnswers": json.dumps([{"pet": {"cat": label == "cat", "dog": label == "dog"}}])
    }


FILES = {
    "Label Studio": json.dumps(label_studio()),
    "Label Studio, indented": json.dumps(label_studio(), indent=2),
    "Label Studio, JSON-MIN": json.dumps(flat()),
    "Label Studio, CSV": delimited(flat()),
    "Amazon MTurk": delimited(mturk()),
    "Amazon MTurk, boxes": delimited(mturk(as_boxes)),
    "Amazon MTurk, form": delimited(mturk(as_form)),
    "Zooniverse": delimited(zooniverse()),
    "Zooniverse, survey": delimited(zooniverse(lambda v: [{"choice": v, "answers": {"N": "1"}}])),
    "Toloka": delimited(toloka(), "\t"),
    "Prodigy": lines(prodigy()),
    "Argilla": json.dumps(argilla()),
    "Argilla, flattened": lines(argilla_flat()),
    "Appen": delimited(appen()),
}
