"""The webhook: a signed POST for each new request and each failed run."""

import asyncio
import hmac
import json
import time
from base64 import b64encode
from collections.abc import Iterator, Sequence

from django.conf import settings
from django.utils.text import Truncator

from runtime import events as ev
from runtime.engine.state import RunState
from studio.outbox.delivery import deliver_due
from studio.outbox.models import Message
from studio.outbox.posting import post
from studio.runs.models import Run
from studio.runs.storage.requests import newly_answerable
from studio.web.prefix import public_url

KIND = "webhook"
REQUEST_OPENED, RUN_FAILED = "request.opened", "run.failed"
NAME_CHARACTERS = 100
_NO_MARKUP = str.maketrans("<>[]@", "‹›()＠")
"""Chat services read these as links and mentions."""


def is_announced(run: Run) -> bool:
    """Whether this run sends webhooks at all."""
    return not run.imported_from and not run.experiment_id


def messages_for(run: Run, state: RunState, events: Sequence[ev.Event]) -> list[Message]:
    notices = _notices(run, state, events) if events and is_announced(run) else ()
    return [Message(kind=KIND, run_id=run.id, payload={"type": type, "text": text}) for type, text in notices]


def _notices(run: Run, state: RunState, events: Sequence[ev.Event]) -> Iterator[tuple[str, str]]:
    """An error's message is left out, since it may quote a prompt, a field or a reply."""
    for request in newly_answerable(state, events):
        wanted = f"a decision on a call of {_quoted(request.tool)}" if request.tool else "an answer"
        yield REQUEST_OPENED, f"A run of {_quoted(run.title)} is waiting for {wanted}."
    last = events[-1]
    if isinstance(last.data, ev.PipelineComplete) and last.instance_id == run.id and last.data.status == "failed":
        yield RUN_FAILED, f"A run of {_quoted(run.title)} has failed."


def _quoted(name: str) -> str:
    line = " ".join(Truncator(name).chars(NAME_CHARACTERS).split())
    return f"“{line.translate(_NO_MARKUP)}”"


async def deliver(_driver: object) -> None:
    await deliver_due(KIND, _send)


async def _send(message: Message) -> None:
    body = await asyncio.to_thread(_body, message)  # The first loads the URL modules, which would stall the runs.
    headers = {"content-type": "application/json", **_signed(f"msg_{message.id.hex}", body)}
    await post("STUDIO_WEBHOOK_URL", settings.STUDIO_WEBHOOK_URL, body, headers)


def _body(message: Message) -> bytes:
    type, run_id = message.payload["type"], message.run_id
    # An assignee cannot open the run's page.
    is_request = type == REQUEST_OPENED
    url = public_url("inbox:inbox", query={"runId": run_id}) if is_request else public_url("runs:run", args=[run_id])
    # A chat service shows only the text, so the link is there too.
    return json.dumps({"type": type, "runId": run_id, "url": url, "text": f"{message.payload['text']} {url}"}).encode()


def _signed(id: str, body: bytes) -> dict[str, str]:
    """The headers of the Standard Webhooks scheme."""
    timestamp = str(int(time.time()))
    digest = hmac.digest(settings.STUDIO_WEBHOOK_SECRET, f"{id}.{timestamp}.".encode() + body, "sha256")
    return {"webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": f"v1,{b64encode(digest).decode()}"}
