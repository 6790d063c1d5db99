"""A websocket client that acknowledges frames as the run page does, and notes when each came."""

import asyncio
import json
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from websockets.asyncio.client import connect

ACK_CHARACTERS, ACK_NANOSECONDS = 250_000, 10**9
"""As in static/studio/acknowledge.js."""


@dataclass
class Seen:
    texts: list[tuple[int, str]] = field(default_factory=list)
    """Each token event's arrival on the monotonic clock, in nanoseconds, and its text. The closing call is left out."""

    @property
    def token_count(self):
        return sum(len(text.split()) for _, text in self.texts)

    @property
    def delays_ms(self):
        """From the mock to here, for each token of a stamped shape."""
        return [(arrival - int(stamp)) / 1e6 for arrival, text in self.texts for stamp in text.split()]


async def watch(caller, runs, once_watching):
    async with AsyncExitStack() as stack:
        followers = []
        for run in runs:
            address = f"ws{caller.url.removeprefix('http')}/ws/runs/{run}"
            # Like a browser, it sends no pings, and so does not give up on a busy server.
            opening = connect(
                address, additional_headers=caller.authorization, proxy=None, open_timeout=None, ping_interval=None
            )
            followers.append(asyncio.create_task(follow(await stack.enter_async_context(opening))))
        if once_watching:
            await asyncio.to_thread(once_watching)
        return await asyncio.gather(*followers)


async def follow(websocket):
    """Up to the server's close, which follows the run's last event."""
    seen, last, unacknowledged, due = Seen(), {"seq": 0}, 0, 0
    async for frame in websocket:
        arrival = time.monotonic_ns()
        for event in json.loads(frame)["events"]:
            assert event["seq"] == last["seq"] + 1, f"Event {event['seq']} came after event {last['seq']}."
            last = event
            if event["type"] == "token" and event["data"]["stepId"] != "answer":
                seen.texts.append((arrival, event["data"]["text"]))
        unacknowledged += len(frame)
        if unacknowledged > ACK_CHARACTERS or arrival > due or last["type"] == "pipeline_complete":
            await websocket.send(json.dumps({"ack": last["seq"]}))
            unacknowledged, due = 0, arrival + ACK_NANOSECONDS
    assert last.get("type") == "pipeline_complete", f"The socket closed after {last}."
    return seen
