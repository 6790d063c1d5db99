"""The websocket at /ws/runs/{id}: the log, tailed."""

import asyncio
import json
from collections import deque
from contextlib import suppress
from typing import Any

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import Error
from django.http import QueryDict

from runtime.wire import as_text
from studio.accounts.credentials import Credential
from studio.accounts.models import User
from studio.refusals import NotFound
from studio.runs.access import readable_run
from studio.runs.live.feed import feed
from studio.runs.live.frames import Frame, frames, shortened
from studio.runs.live.guard import RUN_GONE, wait_until_access_is_lost
from studio.runs.live.tail import RunDeletedError
from studio.runs.models import Run
from studio.runs.schemas import RunOut
from studio.runs.storage.threads import in_database

UNACKNOWLEDGED_BYTES = 4_000_000
FRAME_GAP_SECONDS = 1 / 60
"""No screen shows frames any faster, so the commits of a quick run may as well share one."""


class RunConsumer(AsyncWebsocketConsumer):
    # The process's one feed listens to the channel layer on behalf of all sockets.
    channel_layer_alias = "none"

    def __init__(self) -> None:
        super().__init__()
        self._tasks: list[asyncio.Task[None]] = []
        self._unacknowledged: deque[tuple[int, int]] = deque()
        self._behind = 0
        self._acknowledged = asyncio.Event()

    async def dispatch(self, message: Any) -> None:
        # Channels would visit a thread before each acknowledgement, to tidy connections that this class never opens.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        credential = self.scope.get("credential")
        query = QueryDict(self.scope["query_string"])
        after = query.get("after") or "0"
        if not isinstance(credential, Credential) or not (after.isdecimal() and len(after) < 10):
            return await self.close()
        try:
            run = await in_database(readable_run, credential.user, self.scope["url_route"]["kwargs"]["id"])
        except NotFound:
            return await self.close()
        await self.accept()
        relay = self._relay(credential.user, run.id, int(after), with_run="run" in query)
        self._tasks = [asyncio.create_task(job) for job in (relay, self._guard(credential, run))]
        return None

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            acknowledged = json.loads(text_data or bytes_data or "")["ack"]
            while self._unacknowledged and self._unacknowledged[0][0] <= acknowledged:
                self._behind -= self._unacknowledged.popleft()[1]
            self._acknowledged.set()

    async def disconnect(self, code: int) -> None:
        for task in self._tasks:
            task.cancel()

    async def _relay(self, user: User, run_id: str, after: int, *, with_run: bool) -> None:
        try:
            with feed().follow(run_id, after, reader_id=user.pk) as tail:
                async for entries in tail:
                    for frame in frames(entries):
                        await self._send_frame(frame)
                    if with_run and (not entries or entries[-1].is_last):
                        await self.send(await in_database(_run_frame, user, run_id))
                    if not tail.is_reading_history:
                        await asyncio.sleep(FRAME_GAP_SECONDS)
        except (RunDeletedError, NotFound):
            await self.close(RUN_GONE)
        except Error:
            await self.close(4503, "The database is not answering. Connect again.")
        else:
            # A server that closes first drops the connection a second later, with whatever was still unsent.
            while self._unacknowledged:
                await self._next_acknowledgement()
            await self.close(1000)

    async def _send_frame(self, frame: Frame) -> None:
        # Daphne would buffer without end for a client that has stopped reading.
        while self._behind >= UNACKNOWLEDGED_BYTES:
            await self._next_acknowledgement()
        self._unacknowledged.append((frame.last_seq, frame.size))
        self._behind += frame.size
        await self.send(frame.text)

    async def _next_acknowledgement(self) -> None:
        self._acknowledged.clear()
        await self._acknowledged.wait()

    async def _guard(self, credential: Credential, run: Run) -> None:
        code = await wait_until_access_is_lost(credential, run)
        self._tasks[0].cancel()
        await self.close(code)


def _run_frame(user: User, run_id: str) -> str:
    run = RunOut.of(readable_run(user, run_id), user).model_dump(mode="json")
    return as_text({"events": [], "run": shortened(run)})
