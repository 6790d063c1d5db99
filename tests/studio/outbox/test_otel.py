"""The OpenTelemetry export of a real studio, and a collector on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from studio import otel_environment
from studio.web.trace_context import valid_traceparent
from tests.support.studio import Studio, body_of, until

CHAT = "{ name: Chat, exit: a, steps: [{ id: a, systemPrompt: PRIVATE }] }"
TRACE, SPAN = "ab" * 16, "cd" * 8
TRACEPARENT = f"00-{TRACE}-{SPAN}-01"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["content-length"])), self.server.status
        if status == 200:
            self.server.posts.append((self.path, self.headers["authorization"], body))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def collector():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.posts = 503, []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def roots(collector):
    """The trace id and the parent of each run's own span."""
    requests = (ExportTraceServiceRequest.FromString(body) for _, _, body in collector.posts)
    spans = (request.resource_spans[0].scope_spans[0].spans[0] for request in requests)
    return {
        item.value.string_value: (span.trace_id.hex(), span.parent_span_id.hex())
        for span in spans
        for item in span.attributes
        if item.key == "ladder.run.id"
    }


def test_runs_reach_a_collector_that_was_down_under_their_callers_spans(tmp_path, scripted_server, provider, collector):
    environment = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}/otlp/",
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20hush",
    }
    traced = {"headers": {"traceparent": TRACEPARENT}}
    with Studio(tmp_path, scripted_server, **environment) as studio:
        owner = studio.user()
        ladder = owner.save(CHAT)
        run = body_of(owner.post("/api/runs", json={"ladder": ladder}, **traced))["id"]
        assert owner.settle(run)["status"] == "completed"
        until(lambda: "OTEL_EXPORTER_OTLP_ENDPOINT answered with status 503" in studio.log, "a refusal")
        studio.stop()
        collector.status = 200
        studio.start()

        body_of(studio.user("bob").post("/api/runs/import", content=owner.get(f"/api/runs/{run}/export").content))
        chat = {"model": ladder, "messages": [{"role": "user", "content": "PRIVATE"}]}
        completion = owner.post("/v1/chat/completions", json=chat, **traced).headers["x-run-id"]
        at = {"at": owner.events(run, "step_start")[0]["seq"]}
        plain, joined = [body_of(owner.post(f"/api/runs/{run}/fork", json=at, **more))["id"] for more in ({}, traced)]
        for fork in (plain, joined):
            owner.settle(fork)
            owner.act(fork, "resume")
        replay = body_of(owner.post(f"/api/runs/{run}/replay", json={}, **traced))["id"]
        until(lambda: roots(collector).keys() >= {run, completion, plain, joined, replay}, "the traces")
        assert "hush" not in studio.log
    sent = roots(collector)
    trace, parent = sent.pop(plain)
    assert (trace != TRACE, parent) == (True, "")
    assert sent == dict.fromkeys([run, completion, joined, replay], (TRACE, SPAN))
    assert {(path, key, b"PRIVATE" in body) for path, key, body in collector.posts} == {
        ("/otlp/v1/traces", "Bearer hush", False)
    }


def test_only_a_valid_traceparent_is_kept():
    assert valid_traceparent(f"01-{TRACE}-{SPAN}-00-more") == f"01-{TRACE}-{SPAN}-00"
    zeros = [TRACEPARENT.replace(id, "0" * len(id)) for id in (TRACE, SPAN)]
    invalid = [None, "", TRACEPARENT.upper(), TRACEPARENT[:-1], f"{TRACEPARENT}-more", f"ff{TRACEPARENT[2:]}", *zeros]
    assert {valid_traceparent(header) for header in invalid} == {None}


def test_the_variables_for_traces_win(monkeypatch):
    given = {"ENDPOINT": "http://a.test", "TRACES_ENDPOINT": "http://b.test/in", "HEADERS": "a=1"}
    for name, value in (given | {"TRACES_HEADERS": "B = x%2Cy==, c=2,"}).items():
        monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{name}", value)
    monkeypatch.setenv("OTEL_SERVICE_NAME", "support")
    found, _ = otel_environment.collector()
    assert (found.url, found.headers) == ("http://b.test/in", {"b": "x,y==", "c": "2"})
    assert (found.resource, found.captures_content) == ({"service.name": "support"}, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ENDPOINT", "hush:4318"),
        ("HEADERS", "Authorization: Bearer hush"),
        ("HEADERS", "Authorization: Basic hush=="),
        ("HEADERS", "key=hush%0Aother"),
        ("HEADERS", "content-length=hush"),
        ("PROTOCOL", "grpc"),
    ],
)
def test_a_bad_variable_is_named_without_its_value(monkeypatch, name, value):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://a.test")
    monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{name}", value)
    found, problem = otel_environment.collector()
    assert found is None
    assert f"OTEL_EXPORTER_OTLP_{name}" in problem
    assert "hush" not in problem


def test_another_protocol_is_a_warning_and_nothing_is_sent(tmp_path, scripted_server, provider, collector):
    collector.status = 200
    address = f"http://127.0.0.1:{collector.server_port}"
    studio = Studio(tmp_path, scripted_server, OTEL_EXPORTER_OTLP_ENDPOINT=address, OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    (tmp_path / "chat.yaml").write_text(CHAT)
    done = studio.command("run", tmp_path / "chat.yaml")
    assert (done.returncode, collector.posts) == (0, [])
    assert done.stderr.count("OTEL_EXPORTER_OTLP_PROTOCOL is not http/protobuf") == 1
