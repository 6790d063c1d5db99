"""Ladders and plans that the experiments' tests share."""

import re
import uuid

from tests.support.studio import body_of, until

CORRECT = {"name": "correct", "extract": "Answer: (.*)", "sameNumber": {"column": "answer"}}
QUESTION = "{ name: Q, type: text, from: input.context }"
SOLVER = f"{{ name: Solver, exit: a, steps: [{{ id: a, fields: [{QUESTION}], systemPrompt: SOLVE }}] }}"
JUDGE = f"""
name: Judge
exit: a
steps: [{{ id: a, fields: [{QUESTION}, {{ name: Expected, type: text, from: input.answer }}], systemPrompt: JUDGE }}]
"""
PANEL = f"""
name: Panel
exit: pick
knobs: {{ width: {{ type: nodes, input: numerical, min: 1, max: 9, default: 1 }} }}
steps:
  - id: draft
    nodes: width
    fields: [{QUESTION}, {{ name: N, type: nodeInfo }}]
    systemPrompt: DRAFT
    if: {{ not: {{ contains: unsure }} }}
  - {{ id: pick, fields: [{{ name: D, type: multi_ingest, from: [{{ stepId: draft }}] }}], systemPrompt: PICK }}
"""


def sums(count):
    return "question,answer\n" + "".join(f"q{number},{number}\n" for number in range(1, count + 1))


def case_of(prompt):
    return int(re.search(r"Q: q(\d+)", prompt)[1])


def solve(prompt):
    return f"Answer: {case_of(prompt)}"


def upload(user, csv):
    name = f"data-{uuid.uuid4().hex[:8]}"
    body_of(user.put(f"/api/datasets/{name}", params={"filename": "cases.csv"}, content=csv))
    return name


def start(user, source=SOLVER, cases=4, **plan):
    """The experiment's address in the API."""
    usual = {"name": "E", "dataset": upload(user, sums(cases)), "input": "question", "scorers": [CORRECT]}
    started = body_of(user.post("/api/experiments", json=usual | {"ladder": user.save(source)} | plan))
    return f"/api/experiments/{started['id']}"


def result(user, address):
    return until(lambda: (now := body_of(user.get(address)))["status"] != "running" and now, "the experiment to end")


def after(user, address, action, **body):
    body_of(user.post(f"{address}/{action}", json=body))
    return result(user, address)


def trials(user, address):
    return body_of(user.get(f"{address}/trials"))["trials"]


def scores(found, name="correct"):
    """Each variant's mean, count of cases and count of errors."""
    return [tuple(each["scores"][name][key] for key in ("mean", "scored", "errors")) for each in found["variants"]]
