"""Daphne buffers without limit for a client that has stopped reading. This makes `send` wait for it instead."""

import asyncio
from typing import Any

from daphne.server import Server


class _Producer:
    """A Twisted push producer, which is paused while the connection's buffer is full."""

    def __init__(self) -> None:
        self.writable = asyncio.Event()
        self.writable.set()
        self.pauseProducing = self.writable.clear
        self.resumeProducing = self.stopProducing = self.writable.set


class BackpressureServer(Server):  # type: ignore[misc]
    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        connected = protocol in self.connections and "disconnected" not in self.connections[protocol]
        more = message.get("more_body", False)
        if connected and message["type"] == "http.response.body":
            if more and not protocol.producer:
                protocol.registerProducer(_Producer(), streaming=True)
            elif protocol.producer and not more:
                protocol.unregisterProducer()
        await super().handle_reply(protocol, message)
        if connected and more:
            await protocol.producer.writable.wait()
