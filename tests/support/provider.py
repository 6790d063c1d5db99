"""An OpenAI-compatible server on loopback that says what a test tells it to.

    provider.on("DRAFT", 503, "a draft")      # prompts that contain DRAFT: first a 503, then this text from there on
    hold = provider.hold()
    provider.on("JUDGE", ["Look", hold, "s good"])
    hold.wait_until_reached()                 # "Look" has been sent
    hold.release()

With no rule, the reply is the prompt's last line in lower case. Every reply reports `USAGE`.
"""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
MODELS = ["scripted", "scripted-large"]
DONE = b"data: [DONE]\n\n"
HANG_UP = object()
"""As a reply or a piece of one: drop the connection."""
TIMEOUT = 30


def event(payload):
    return f"data: {json.dumps(payload)}\n\n".encode()


def chunk(content=None, finish_reason=None, **delta):
    return event({"choices": [{"index": 0, "delta": {"content": content, **delta}, "finish_reason": finish_reason}]})


def ending(finish_reason="stop", usage=USAGE):
    return chunk(finish_reason=finish_reason) + event({"choices": [], "usage": usage}) + DONE


def calling(*calls):
    """A reply that asks for tools, each given as its function's name and its arguments."""
    functions = ({"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls)
    asked = [{"index": n, "id": f"id{n}", "type": "function", "function": each} for n, each in enumerate(functions)]
    return chunk(tool_calls=asked) + ending("tool_calls")


class Hold:
    """A piece of a reply at which the stream stalls until it is released."""

    def __init__(self):
        self._changed = threading.Condition()
        self._released = False
        self.reached = 0

    def release(self):
        with self._changed:
            self._released = True
            self._changed.notify_all()

    def wait_until_reached(self, streams=1):
        """Blocks: from a coroutine, call it through `asyncio.to_thread`."""
        with self._changed:
            assert self._changed.wait_for(lambda: self.reached >= streams, TIMEOUT), "No stream reached the hold."

    def stall(self):
        with self._changed:
            self.reached += 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._released, 2 * TIMEOUT)


@dataclass
class Answer:
    """A reply that is not a stream. `body` is bytes, or is sent as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    client_port: int


class ScriptedServer(ThreadingHTTPServer):
    """Records `prompts`, their JSON `bodies`, and all `requests`. `models` is its list of models, or an `Answer`."""

    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self._lock = threading.Lock()
        self._holds, self._sockets = [], set()
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def on(self, when, *replies):
        """Answer prompts containing `when` (a text, or all texts of a list) with each reply in turn; the last repeats.

        A reply is a text, an HTTP status, an `Answer`, the raw bytes of a stream, a list of pieces (texts, holds and
        raw bytes), or a function from the prompt to one of these. A list with no raw bytes gets a proper ending.
        The earliest rule that matches wins.
        """
        self._rules.append(([when] if isinstance(when, str) else when, list(replies)))

    def hold(self):
        self._holds.append(hold := Hold())
        return hold

    def reset(self):
        """Release every hold, and forget the rules and the records."""
        for hold in self._holds:
            hold.release()
        self._holds, self._rules = [], []
        self.prompts, self.bodies, self.requests = [], [], []
        self.models = MODELS

    def close(self):
        self.reset()
        self.shutdown()
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def __exit__(self, *exception):
        self.close()

    def finish_request(self, request, client_address):
        self._sockets.add(request)
        with suppress(ConnectionError):  # Clients hang up when a call is cancelled.
            super().finish_request(request, client_address)
        self._sockets.discard(request)

    def reply_to(self, body):
        prompt = "\n".join(message["content"] or "" for message in body["messages"])
        with self._lock:
            self.bodies.append(body)
            self.prompts.append(prompt)
            matching = (replies for texts, replies in self._rules if all(text in prompt for text in texts))
            replies = next(matching, [prompt.rpartition("\n")[2].lower()])
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
        return reply(prompt) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if self._routed_to("/v1/models"):
            models = self.server.models
            self._answer(models if isinstance(models, Answer) else Answer(200, {"data": [{"id": id} for id in models]}))

    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(body := self.rfile.read(length)) < length or not self._routed_to("/v1/chat/completions"):
            return
        match reply := self.server.reply_to(json.loads(body)):
            case int():
                self._answer(Answer(reply, {"error": {"message": f"Scripted {reply}"}}, {"retry-after": "0"}))
            case Answer():
                self._answer(reply)
            case list():
                self._stream(reply)
            case _:
                self._stream([reply])

    def log_message(self, *arguments):
        pass

    def _routed_to(self, path):
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Request(self.path, headers, self.client_address[1]))
        found = self.path.partition("?")[0] == path
        if not found:
            self._answer(Answer(404, {"error": {"message": "No such route"}}))
        return found

    def _answer(self, answer):
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self._begin(answer.status, {"content-type": "application/json", "content-length": len(body)} | answer.headers)
        self.wfile.write(body)

    def _stream(self, pieces):
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        if not any(isinstance(piece, bytes) for piece in pieces):
            pieces = [*pieces, ending()]
        for piece in pieces:
            if piece is HANG_UP:
                self.close_connection = True
                return
            if isinstance(piece, Hold):
                piece.stall()
            elif data := chunk(piece) if isinstance(piece, str) else piece:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


@pytest.fixture(scope="session")
def scripted_server():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def provider(scripted_server):
    """The session's scripted server, with no rules and no records."""
    scripted_server.reset()
    yield scripted_server
    scripted_server.reset()
