import json
from contextlib import suppress

import pytest
from django.db import transaction
from hypothesis import given, settings

from studio.providers.models import ModelPolicy
from studio.refusals import Invalid, Refusal
from studio.runs.models import Bill, Run
from studio.runs.schemas import RunOut
from studio.runs.storage.reading import load_state, read_events
from studio.slates.store import SlateStore
from studio.traces.exports import export_run, training_lines
from studio.traces.files import trace_text
from studio.traces.importing import import_file
from tests.support.cori import as_file, cori_trace
from tests.support.damage import damaged


def exported(run):
    return json.loads("".join(export_run(run)))


def taken_out(run):
    """The run's export, from a studio that no longer has it."""
    document = exported(run)
    run.delete()
    Bill.objects.all().delete()
    return document


def upload(client, document):
    return client.post("/api/runs/import", as_file(document))


def test_a_trace_is_a_run_in_euros_that_comes_back_as_it_came(api_as, owner):
    client, trace = api_as(owner), cori_trace()
    first, again = upload(client, trace), client.post("/api/runs/import", json.dumps(trace, sort_keys=True))
    run = first.json()
    assert (first.status_code, again.status_code, again.json()) == (201, 200, run)
    assert (run["id"], run["status"], run["costUsd"], run["costEur"]) == (trace["run_id"], "failed", None, 0.05)
    assert client.get("/api/runs", {"q": "février", "ladder": "invoice_triage"}).json()["runs"] == [run]
    path = f"/api/runs/{run['id']}"
    assert client.get(f"{path}/trace").content == as_file(trace) == "".join(export_run(Run.objects.get())).encode()
    assert client.get(f"{path}/state").status_code == 200
    assert [client.post(f"{path}/fork", {"at": 4}).status_code, client.post(f"{path}/replay").status_code] == [409] * 2
    assert not Bill.objects.exists()
    assert upload(client, trace | {"error": "another"}).status_code == 409


@pytest.mark.parametrize(
    "id", ["../../etc", 'a"b', "a b?c", "import", "..", "run_" + "0" * 32 + ".1", "é", "\0", "x" * 101]
)
def test_an_unusable_id_gives_way_to_a_new_one(api_as, owner, id):
    client, trace = api_as(owner), cori_trace(run_id=id, workflow_id=f"../{id}")
    run = upload(client, trace).json()["id"]
    assert len(run) == 36
    assert upload(client, trace).json()["id"] == run
    assert client.get(f"/api/runs/{run}/events").json()["events"][0]["runId"] == run
    assert client.get(f"/api/runs/{run}/trace").json() == trace


def test_an_import_neither_takes_over_nor_shows_another_users_run(store_run, owner, other_user):
    theirs = store_run(owner)
    run, is_new = import_file(other_user, as_file(cori_trace(run_id=theirs.id)))
    assert (is_new, run.user, run.title) == (True, other_user, "invoice_triage")
    run.delete()
    run, _ = import_file(other_user, as_file(exported(theirs)))
    assert run.id != theirs.id
    assert list(read_events(run.id)) == [event.moved_to(run.id) for event in read_events(theirs.id)]
    assert import_file(other_user, as_file(exported(theirs))) == (run, False)
    assert Run.objects.get(id=theirs.id).user == owner


def test_an_export_comes_back_the_same_and_is_no_new_spend(store_run, owner, other_user):
    original = store_run(owner)
    before = (
        RunOut.of(original, owner).model_dump(exclude={"user", "actions"}),
        list(read_events(original.id)),
        trace_text(original),
    )
    document = taken_out(original)
    assert as_file(document).count(b"long") < 250  # Three events hold the long input, which says it 200 times.
    import_file(other_user, json.dumps(document, sort_keys=True, indent=4).encode("utf-16"))
    run = Run.objects.get()
    assert (RunOut.of(run, other_user).model_dump(exclude={"user", "actions"}), list(read_events(run.id))) == before[:2]
    assert json.loads(trace_text(run)) == json.loads(before[2])
    assert not Bill.objects.exists()
    assert not SlateStore(other_user.pk, run.ladder_id, "").files()


def test_a_run_that_was_still_going_waits_wherever_it_was(store_run, owner):
    for through in range(1, store_run(owner).last_seq, 2):
        run, _ = import_file(owner, as_file(taken_out(store_run(owner, through))))
        assert run.status == "paused" or (run.status, run.controls.pause_request) == ("queued", "recovered")
        assert (load_state(run).seq, Bill.objects.count()) == (run.last_seq, 0)


def test_a_paused_run_goes_on_under_this_studios_limits(store_run, owner, settings):
    document = taken_out(store_run(owner, choices={"stepping": True}))
    settings.MAXIMA = {"max_llm_calls": 3}
    run, _ = import_file(owner, as_file(document))
    assert (run.status, load_state(run).ceilings.max_llm_calls) == ("paused", 3)


def test_a_paused_run_is_no_way_around_the_allowed_models(store_run, owner, settings):
    document = taken_out(store_run(owner, choices={"stepping": True}))
    settings.STUDIO_BASE_URL, settings.STUDIO_MODEL = "http://127.0.0.1:9/v1", "small"
    ModelPolicy.objects.create(scope=ModelPolicy.Scope.PRICED)
    with pytest.raises(Invalid, match="Only priced models"):
        import_file(owner, as_file(document).replace(b"fake:cheap", b"custom:dear"))


def test_an_upload_that_unpacks_without_end_is_refused_at_once(store_run, owner, api_as):
    document = taken_out(store_run(owner))
    document["texts"]["big"] = "x" * 2**20
    document["events"] += [{"packed": ["", "big", ""]}] * 600
    assert upload(api_as(owner), document).status_code == 413


def _first(document, type):
    return next(event["data"] for event in document["events"] if event["type"] == type)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda document: document.update(version=2), "version 2 of the format.*Upgrade"),
        (lambda document: document["events"].pop(4), "event 6 stands where event 5 should"),
        (lambda document: document["events"].pop(), r"events where it announces"),
        (lambda document: document["texts"].clear(), "event 1 refers to a text"),
        (lambda document: document["ladder"].update(source="name: Other"), "its ladder is not the one"),
        (lambda document: document["events"][2].update(type="teleport"), 'unknown event type "teleport"'),
        (lambda document: document["events"][2].update(instanceId='"'), "event 3 .* does not follow"),
        (lambda document: document["events"][2].update(at="noon"), "in event 3, at should be a valid"),
        (lambda document: document["events"][0]["packed"].extend([*document["texts"], ""] * 40_000), "unpacks to"),
        (lambda document: document["run"].update(id="../x"), "run.id"),
        (lambda document: _first(document, "node_complete").update(costUsd=-9), r"\(node_complete\) does not follow"),
        (lambda document: _first(document, "step_start").update(stepId="other"), r"\(step_start\) does not follow"),
    ],
)
def test_a_damaged_export_is_refused_with_its_cause_and_changes_nothing(store_run, owner, damage, cause):
    damage(document := taken_out(store_run(owner)))
    with pytest.raises(Invalid, match=cause):
        import_file(owner, as_file(document))
    assert not Run.objects.exists()


@pytest.mark.parametrize("kind", ["ended", "going", "trace"])
def test_any_file_is_refused_or_makes_a_run_that_can_be_read(store_run, owner, api_as, kind, caplog):
    original = cori_trace() if kind == "trace" else taken_out(store_run(owner, 9 if kind == "going" else None))
    client = api_as(owner)

    @settings(max_examples=60)
    @given(damaged(original))
    def check(document):
        with transaction.atomic(), suppress(Refusal):
            run = Run.objects.get(id=import_file(owner, as_file(document)).run.id)
            for part in ("", "/events", "/state", "/trace"):
                assert client.get(f"/api/runs/{run.id}{part}").status_code in (200, 409)
            assert exported(run)
            for per in ("run", "call"):
                list(training_lines(Run.objects.all(), per))
            transaction.set_rollback(True)
        assert not Run.objects.exists()
        assert not caplog.records

    check()


def test_an_export_with_another_history_is_a_conflict(store_run, owner, api_as):
    client, document = api_as(owner), exported(store_run(owner))
    assert upload(client, document).status_code == 200
    _first(document, "node_complete")["output"] = "something else"
    refused = upload(client, document)
    assert (refused.status_code, "history differs" in refused.json()["detail"]) == (409, True)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("ids_are_taken", [False, True])
def test_a_fork_and_its_parent_are_linked_in_either_order(store_run, owner, other_user, order, ids_are_taken):
    parent = store_run(owner)
    fork = store_run(owner, parent=parent, trigger="fork")
    documents = [(exported if ids_are_taken else taken_out)(run) for run in (fork, parent)]
    for document in documents[::order]:
        assert exported(import_file(other_user, as_file(document)).run)["run"]["parent"] or document is documents[1]
    assert other_user.runs.get(trigger="fork").parent == other_user.runs.get(trigger="api")


def test_a_total_of_only_unpriced_calls_is_not_shown_as_free(owner):
    trace = cori_trace(cost={"total_eur": 0, "unpriced_calls": 2})
    assert import_file(owner, as_file(trace)).run.cost_eur is None
