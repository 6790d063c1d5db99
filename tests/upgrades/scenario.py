"""What people do with a release before they upgrade. `record.py` runs this; the tests read only what it left."""

from contextlib import closing

from tests.support.cori import as_file, cori_trace
from tests.support.settings_pages import Operator
from tests.support.studio import PROVIDER_KEY, body_of, until

PASSWORD = "correct hörse battery"
LONG_INPUT = "Pourquoi le ciel est-il bleu ? " + 'Небо, 空, "sky" \\ 🌤\n' * 60
NOTES = {"ladder": "@alice/review", "slate": "Memory", "folder": "notes", "file": "log.md"}

PAIR = """\
name: Pair
exit: polish
steps:
  - {id: draft, timeline: circle, fields: [{name: Task, type: text, from: input.context}], systemPrompt: Answer it.}
  - {id: polish, fields: [{name: Draft, type: ingest, from: {stepId: draft}}], systemPrompt: Polish it.}
"""

REVIEW = """\
name: Révision
exit: answer
knobs:
  width: {type: nodes, input: numerical, min: 1, max: 4, default: 2}
  rounds: {type: loops, input: slider, steps: [{title: Once, value: 1}, {title: Twice, value: 2}]}
slates:
  - title: Memory
    folders:
      - {name: terms, files: [{name: terms.json, init: "[]"}]}
      - {name: notes, tokenLimit: 400, metatags: [{name: tags, type: "string[]"}], files: [{name: log.md, init: Début}]}
steps:
  - id: draft
    nodes: width
    timeline: circle
    checkpoint: {heading: Drafting, nodeHeading: Draft}
    fields:
      - {name: Task, type: text, from: input.context}
      - {name: Writer, type: nodeInfo}
      - {name: Last, type: ingest, from: {stepId: answer, loopRef: previous}}
    systemPrompt: Draft it.
    if: {not: {contains: I cannot}}
  - id: panel
    type: group
    steps:
      - id: terms
        timeline: circle
        fields: [{name: Draft, type: multi_ingest, from: {stepId: draft}}]
        systemPrompt: List the terms.
        slateWrite:
          to: {slate: Memory, folder: terms}
          match: {type: array, items: {type: object, required: [term]}}
          on: mergeByKey
          key: term
      - id: critic
        timeline: circle
        fields: "clone:terms"
        systemPrompt: Think it over.
        then: {write: {to: {slate: Memory, folder: notes, file: log.md}, from: output}}
  - id: answer
    type: sequential
    nodes: 2
    fields:
      - {name: Terms, type: slateRead, from: {slate: Memory, folder: terms, file: terms.json}}
      - {name: Notes, type: slateRead, from: {slate: Memory, folder: notes, file: log.md}}
      - {name: So far, type: ingest, from: {stepId: answer, nodeRef: previous}, skipFirstNode: true}
    systemPrompt: Merge them.
"""

DEEPEN = PAIR.replace("Pair", "Deepen").replace("Answer it.", "Answer it., recursion: {maxDepth: 2}")
REFUSE = PAIR.replace("Pair", "Refuse").replace("Answer it.", "Answer it., if: READY")

ROUTER = """\
name: Router
exit: route
steps:
  - {id: plan, fields: [{name: Task, type: text, from: input.context}], systemPrompt: Plan it.}
  - {id: work, dynamic: true, from: {stepId: plan}}
  - id: route
    timeline: circle
    fields: [{name: Work, type: multi_ingest, from: {stepId: work}}]
    systemPrompt: Route it.
    then: {jump: {ladderId: local/pair@v1}}
"""

DETOURS = """\
name: Detours
exit: answer
steps:
  - {id: draft, nodes: 2, fields: [{name: Writer, type: nodeInfo}], systemPrompt: Draft it., if: {contains: Déjà}}
  - {id: check, nodes: 2, fields: [{name: Draft, type: ingest, from: {stepId: draft}}], systemPrompt: Check it.}
  - id: unplanned
    dynamic: true
    onInvalid: {jump: {stepId: answer, passFields: [{to: Note, from: There was no plan.}]}}
  - {id: passed-over, systemPrompt: Never asked.}
  - id: answer
    fields: [{name: Note, type: text, from: input.note}, {name: Check, type: multi_ingest, from: {stepId: check}}]
    systemPrompt: Sum them up.
"""

SCORE = """\
name: Score
exit: answer
steps:
  - id: judge
    nodes: 2
    timeline: circle
    fields: [{name: Judge, type: nodeInfo}]
    systemPrompt: Score it.
    if: {jsonMatches: {type: object, required: [score]}}
  - {id: answer, fields: [{name: Score, type: multi_ingest, from: {stepId: judge}}], systemPrompt: Sum them up.}
"""


def set_up(studio, provider):
    """The operator `owner`, the user `alice`, the provider `lab`, and their ladders."""
    owner, alice = studio.user("owner"), studio.user("alice")
    with closing(Operator(studio)) as operator:
        operator.add_provider("lab", provider, key=PROVIDER_KEY)
        operator.submit("providers/prices", model="lab:scripted", input="1.5", output="2.25")
        operator.submit("providers/offer", scope="any", default_model="lab:scripted")
        operator.limit_spend(alice, "12.5")
        for name in ("owner", "alice"):
            operator.submit(f"users/{name}/password", new_password1=PASSWORD, new_password2=PASSWORD)
            operator.get(studio.sign_in_link())  # A new password signs its user out.
    owner.save(PAIR, "pair", shared=True)
    alice.save(REVIEW.replace("Merge them.", "Join them."), "review")
    for name, source in {"review": REVIEW, "deepen": DEEPEN, "refuse": REFUSE, "score": SCORE}.items():
        alice.save(source, name)
    for instruction in ("Polish it.", "Shorten it.", "Tighten it."):
        alice.save(PAIR.replace("Polish it.", instruction), "pair")
    alice.save(ROUTER, "router")
    alice.save(DETOURS, "detours")
    return owner, alice


def misbehave(provider):
    """Faults that are over by the time of the upgrade."""
    provider.on("[flaky]", 503, "On the second try.")
    provider.on("[trouble]", 400)


def settled_runs(owner, alice):
    """The ids of alice's runs, by name. Each has ended or is paused."""
    runs = {}

    def start(name, ladder, input="Why is the sky blue?", **options):
        runs[name] = alice.finish(f"local/{ladder}", input, **options)["id"]
        return runs[name]

    def derive(name, parent, action, **body):
        runs[name] = alice.settle(alice.act(runs[parent], action, **body)["id"])["id"]
        return runs[name]

    def go_on(run, action="resume", **body):
        alice.act(run, action, **body)
        alice.settle(run)

    overrides = {"panel": {"temperature": 0}, "answer": {"model": "lab:scripted-large", "maxTokens": 50}}
    start("loops", "review", LONG_INPUT, knobs={"rounds": 2}, overrides=overrides, timezone="Europe/Paris")
    start("scoped", "review@v1", "Wie spät ist es in Zürich?", slateScope="équipe", knobs={"width": 9})
    body_of(alice.patch(f"/api/runs/{runs['loops']}", json={"starred": True, "shared": True}))
    edit = {"baseRevision": 2, "content": "Règle : 简短.\n" * 100, "metatags": {"tags": ["é", "b"]}}
    body_of(alice.patch("/api/slates/file", json=NOTES | edit))

    start("recursion", "deepen")
    start("handoff", "router")
    go_on(start("detours", "detours", breakpoints=[{"stepId": "check"}]), at="draft")
    go_on(runs["detours"])
    start("retried", "pair@v1", "[flaky]")
    start("failed", "pair", "[broken]")
    start("aborted-by-gate", "refuse")
    go_on(start("aborted-by-person", "pair", breakpoints=[{"stepId": "polish"}]), "abort")
    start("ceiling", "review", knobs={"width": 4}, budget={"maxLlmCalls": 3})
    start("dry", "pair", dryRun=True)
    start("json-after-citation", "score")
    start("length", "pair", "[length]")
    start("content-filter", "pair", "[filtered]")
    start("content-filter-midway", "pair", "[filtered midway]")

    edited = start("edited-instruction", "pair", breakpoints=[{"stepId": "polish"}])
    alice.edit(edited, {"kind": "prompt", "stepId": "polish", "systemPrompt": "Réponds en français."})
    go_on(edited)

    alice.edit(
        start("paused-with-edits", "review", breakpoints=[{"stepId": "panel"}]),
        {"kind": "output", "stepId": "draft", "nodeNumber": 2, "output": "Air scatters short waves – λ⁻⁴."},
        {"kind": "verdict", "stepId": "draft", "nodeNumber": 2, "survives": True},
        {"kind": "prompt", "stepId": "answer", "systemPrompt": "Merge them briefly."},
        {"kind": "slate", "slate": "Memory", "folder": "terms", "file": "terms.json", "content": '[{"term":"ciel"}]'},
    )
    start("paused-at-trouble", "pair", "[trouble]", pauseOnTrouble=True)
    start("paused-in-recursion", "deepen", breakpoints=[{"stepId": "polish"}])

    last_step = alice.events(runs["retried"], "step_start")[-1]["seq"]
    go_on(derive("fork", "retried", "fork", at=last_step, ladder="local/pair@v2", model="lab:scripted-large"))
    derive("paused-fork", "retried", "fork", at=last_step)
    derive("free-replay", "retried", "replay")
    derive("diverged-replay", "retried", "replay", ladder="local/pair")
    derive("live-replay", "retried", "replay", ladder="local/pair", live=True)

    deleted = owner.finish("local/pair", "Sent by a colleague")["id"]
    export = owner.get(f"/api/runs/{deleted}/export").content
    body_of(owner.delete(f"/api/runs/{deleted}"))
    for name, file in {"imported-export": export, "imported-trace": as_file(cori_trace())}.items():
        runs[name] = body_of(alice.post("/api/runs/import", content=file))["id"]
    return runs


def unfinished_runs(owner, hold):
    """The ids of owner's runs, by name: one stalls in the middle of a call, and the other waits for its slot."""
    killed = owner.start("local/pair", "[stalls]")
    hold.wait_until_reached()
    until(lambda: owner.events(killed, "token"), "the first token to be stored")
    return {"killed": killed, "queued": owner.start("local/pair", "Next in line")}
