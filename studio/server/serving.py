"""Daphne and the embedded runner, on one event loop."""

import asyncio
import signal
import socket
from contextlib import AsyncExitStack

from channels.routing import get_default_application
from daphne.server import twisted_loop
from django.conf import settings
from django.db import connection
from twisted.internet import reactor

from studio.runs.driving.driver import Driver
from studio.runs.driving.garbage import tune_collector
from studio.server.backpressure import BackpressureServer


class _ServerOnSocket(BackpressureServer):
    """The command binds the socket itself, so that it can report a busy port before anything else starts."""

    def adopt(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        # Accepted sockets inherit this. Without it a token can wait 40 ms for the one before to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = reactor.adoptStreamPort(listener.fileno(), listener.family, self.http_factory)
        self.listen_success(port)
        listener.close()


def serve(listener: socket.socket) -> None:
    """Returns after SIGTERM or Ctrl-C, once the runs in progress have been drained. A second signal does not wait."""
    application = get_default_application()

    connection.close()  # Return this thread's connection to the pool.
    tune_collector()

    async def run_until_stopped() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            twisted_loop.add_signal_handler(number, lambda: server.stop() if stop.is_set() else stop.set())
        try:
            async with AsyncExitStack() as stack:
                if settings.RUNNER == "embedded":
                    await stack.enter_async_context(Driver())
                server.adopt(listener)
                await stop.wait()
        finally:
            server.stop()

    server = _ServerOnSocket(application, endpoints=["adopted"], signal_handlers=False, websocket_timeout=-1)
    server.endpoints = []
    task = twisted_loop.create_task(run_until_stopped())
    server.run()
    if task.done():
        task.result()
