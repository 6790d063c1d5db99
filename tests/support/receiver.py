"""A webhook's receiver on loopback, which checks signatures with the scheme's own library."""

import secrets
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from standardwebhooks import Webhook

from tests.support.studio import free_port, until


class Post(NamedTuple):
    id: str
    body: dict
    status: int


class Receiver:
    """It listens only within `with`, and on the same port each time."""

    def __init__(self):
        self.port, self.secret = free_port(), f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
        self.url = f"http://127.0.0.1:{self.port}/hook/token-in-path"
        self.environment = {"STUDIO_WEBHOOK_URL": self.url, "STUDIO_WEBHOOK_SECRET": self.secret}
        self.status, self.posts = 204, []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.receiver = self
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def about(self, run):
        return [post for post in self.posts if post.body["runId"] == run]

    def wait_for(self, run, count=1):
        return until(lambda: len(posts := self.about(run)) >= count and posts, "the webhook")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, status = self.server.receiver, self.server.receiver.status
        body = Webhook(receiver.secret).verify(self.rfile.read(int(self.headers["content-length"])), dict(self.headers))
        receiver.posts.append(Post(self.headers["webhook-id"], body, status))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *arguments):
        pass
