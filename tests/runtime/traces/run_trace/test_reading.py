import json
from contextlib import suppress

import pytest
from hypothesis import given, settings

from runtime.engine.state.fold import fold
from runtime.traces.calls import calls_of
from runtime.traces.documents import UnreadableError, read_document
from runtime.traces.run_trace.as_log import log_of
from runtime.traces.run_trace.reading import read_run_trace
from tests.support.cori import activity, as_file, cori_trace
from tests.support.damage import damaged

TRACE = cori_trace(run_id="5d1c")


def read(content):
    return read_run_trace(read_document(content)[1])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_that_an_editor_saved_again_reads_the_same(encoding):
    saved = json.dumps(TRACE, indent="\t", sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    assert read(f"{saved}\r\n".encode(encoding)) == read(as_file(TRACE))


def test_the_program_and_the_manual_spell_the_same_things_differently():
    trace = read(as_file(cori_trace(status="succeeded", source={"kind": "local", "path": "/flows/a"})))
    assert (trace.status, trace.requesting_identity, trace.source_description) == ("completed", "accounts", "/flows/a")
    assert [each.status for each in trace.activities] == ["completed", "completed", "skipped", "failed"]
    assert [each.worker_identity for each in trace.activities] == ["laptop", "readers", None, None]
    assert read(as_file(TRACE)).source_description == "git.example/finance/flows/triage@v3"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "is empty"),
        (as_file(TRACE)[:-40], "cut short"),
        (as_file(TRACE).replace(b'"failed"', b"failed"), "not valid JSON.* line 4"),
        (as_file(TRACE).decode().encode("cp1252"), "Save the file as JSON in UTF-8"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "not an object"),
        (b'{"name": "package"}', "neither a run trace"),
        (as_file(cori_trace(status="running")), "status should be 'completed' or 'failed' .it is \"running\""),
        (as_file(cori_trace(started_at="11/02/2026")), "started_at should be a valid date"),
        (as_file(cori_trace(activities=[{"kind": "cli"}])), r"activities\[0\].started_at is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(content)


def test_activities_that_overlap_form_a_group_and_keep_their_times():
    spans = [("a", 0, 1), ("b", 1, 5), ("a", 2, 3), ("b", 3, 4), ("a", 6, 7)]
    trace = read(as_file(cori_trace(activities=[activity(name, "code", *span) for name, *span in spans])))
    calls = calls_of(log_of(trace, "id"))
    assert [(call.step_name, call.started_at.second, call.ended_at.second) for call in calls] == spans
    assert [(bool(call.group_id), call.node_number, call.visit) for call in calls] == [
        *((False, 1, 1), (True, 1, 1), (True, 1, 1), (True, 2, 1), (False, 1, 2))
    ]


@settings(max_examples=300)
@given(damaged(TRACE))
def test_whatever_is_accepted_makes_a_log_that_folds(document):
    with suppress(UnreadableError):
        log = log_of(read(as_file(document)), "id")
        assert fold(log).ending
        assert [event.at for event in log] == sorted(event.at for event in log)


def test_an_identity_with_a_kind_is_shown_by_its_name():
    step = activity("a", "code", 0, 1, worker_identity={"kind": "service", "pool": "eu"})
    trace = read(as_file(cori_trace(requesting_identity={"kind": "person", "user_id": "jean"}, activities=[step])))
    assert (trace.requesting_identity, trace.activities[0].worker_identity) == ("jean", "eu")


def test_the_whole_output_and_its_summary_are_shown():
    output = {"text": "Bonjour", "confidence": 0.42}
    step = activity("a", "llm", 0, 1, output=output, output_summary="In French", notes="Cached.")
    log = log_of(read(as_file(cori_trace(activities=[step]))), "id")
    [call], [details] = calls_of(log), [event.data for event in log if event.type == "activity_imported"]
    assert (json.loads(call.output), details.notes) == (output, "Cached.\nOutput summary: In French")
