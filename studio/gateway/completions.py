"""POST .../chat/completions: start a run, and follow its log for as long as the caller waits."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from contextlib import aclosing, suppress
from functools import partial
from typing import Any, NamedTuple

from runtime.events import Event, NewerLogError
from runtime.ladder import LadderId, Step
from runtime.traces.chat import Completion, Delta, Ending, Failure
from studio.accounts.credentials import Credential
from studio.accounts.models import User
from studio.gateway.errors import OpenAIError, invalid_key_error
from studio.gateway.exchange import Exchange
from studio.gateway.responses import Chunks, completion_body
from studio.gateway.schemas import ChatRequest, read_request
from studio.ladders.handoffs import reachable_versions
from studio.ladders.library import find_version
from studio.ladders.models import LadderVersion
from studio.refusals import Conflict, NotFound
from studio.runs import controls
from studio.runs.idempotency import start_once
from studio.runs.live.feed import feed
from studio.runs.live.guard import wait_until_access_is_lost
from studio.runs.live.tail import RunDeletedError
from studio.runs.models import ACTIVE, ENDED, Run, Status, Trigger
from studio.runs.schemas import RunRequest
from studio.runs.starting import prepare_run
from studio.runs.storage.threads import in_database
from studio.web.concurrency import stream_slots
from studio.web.inputs import read_json_object

KEEP_ALIVE_SECONDS = 5
WRITE_CHARACTERS = 32_768
EVENTS_AT_ONCE = 50
_DELIVERY_KEYS = ("stream", "stream_options")
"""They do not affect the run, so a retry may change them."""


class _Started(NamedTuple):
    chat: ChatRequest
    run: Run
    may_ask: bool
    """A person may be asked, and reject text that a stream would otherwise send."""


async def complete_chat(exchange: Exchange, ladder: str | None = None) -> None:
    credential, key = await exchange.credential(), exchange.idempotency_key
    traceparent = exchange.traceparent
    chat, run, may_ask = await _start_in_thread(credential.user, await exchange.body(), ladder, key, traceparent)
    exchange.headers["x-run-id"] = run.id
    model, watchers = chat.model or run.model, (exchange.watch_disconnect(), _watch_access(credential, run))
    try:
        if chat.stream:
            await exchange.start_stream()
            chunks = Chunks(run, model)
            ending = await _run_with_watchers(
                _stream_completion(run, exchange, chunks, may_ask=may_ask), _keep_alive(exchange), *watchers
            )
            last = chunks.last(ending, include_usage=bool(chat.stream_options.include_usage))
            await exchange.stream(last, more=False)
        else:
            deltas: list[Delta] = []
            ending = await _run_with_watchers(_collect_deltas(run, deltas), *watchers)
            await exchange.send_json(completion_body(run, model, deltas, ending))
    except NewerLogError as error:
        raise OpenAIError(409, str(error), code="newer_log") from None
    except Exception as error:
        # With an idempotency key the caller can come back for the answer, unless they have lost their access.
        if key is None or (isinstance(error, OpenAIError) and error.status == 401):
            await in_database(_abort_unless_debugging, run)
        raise


async def _start_in_thread(
    user: User, body: bytes, ladder: str | None, key: str | None, traceparent: str | None
) -> _Started:
    async with stream_slots.of(user.pk):
        return await in_database(_start, user, body, ladder, key, traceparent)


def _start(user: User, body: bytes, ladder: str | None, key: str | None, traceparent: str | None) -> _Started:
    given = read_json_object(body)
    chat, request = read_request(given, ladder)
    try:
        LadderId.parse(request.ladder)
    except ValueError as error:
        raise NotFound(f"{error} GET /v1/models lists the ladders.") from None
    asked = {name: value for name, value in given.items() if name not in _DELIVERY_KEYS}
    run = start_once(
        user, key, [ladder, asked], partial(_prepare, user, request, streamed=chat.stream, traceparent=traceparent)
    )
    if run.status not in ENDED and not run.driver and run.needs_newer_version:
        raise OpenAIError(409, run.needs_newer_version, code="newer_log")
    may_ask = chat.stream and (run.version is None or bool(_first_ask_step(user, run.version)))
    # The run has the messages now, and a stream may stay open for days.
    return _Started(chat.model_copy(update={"messages": []}), run, may_ask)


def _prepare(user: User, request: RunRequest, *, streamed: bool, traceparent: str | None) -> Callable[[], Run]:
    """Only for a new run: a retry gets its run whatever has become of the ladder."""
    version = find_version(user, request.ladder)
    if not streamed and not request.dry_run and (step := _first_ask_step(user, version)):
        message = f'Step "{step.id}" asks a person, which can outlast any timeout. Send "stream": true.'
        raise OpenAIError(400, message, param="stream")
    return prepare_run(user, request, Trigger.API, version=version, traceparent=traceparent)


def _first_ask_step(user: User, first: LadderVersion) -> Step | None:
    """In that ladder, or in one that it can hand off to."""
    return next((step for each in reachable_versions(user, first) for step in each.program.ladder.ask_steps), None)


async def _stream_completion(run: Run, exchange: Exchange, chunks: Chunks, *, may_ask: bool) -> Ending:
    completion = Completion(streamed=True, live_from=run.last_seq, may_ask_later=may_ask)
    async with aclosing(_follow(run, completion)) as pages:
        async for deltas in pages:
            for text in _batched(map(chunks.of, deltas)):
                await exchange.stream(text)
    return _ending(completion)


def _batched(chunks: Iterator[str]) -> Iterator[str]:
    """Join chunks into fewer writes, but keep them small: a stalled client holds the next one in memory."""
    text = ""
    for chunk in chunks:
        if len(text := text + chunk) >= WRITE_CHARACTERS:
            yield text
            text = ""
    if text:
        yield text


async def _collect_deltas(run: Run, collected: list[Delta]) -> Ending:
    completion = Completion(streamed=False)
    async for deltas in _follow(run, completion):
        collected += (delta._replace(event=None) for delta in deltas if delta.content or delta.reasoning)
        # Only an operator can end this pause, which may outlast any timeout.
        if completion.pause_message and await _is_paused(run):
            raise OpenAIError(409, f"The run is paused. {completion.pause_message}", code="blocked")
    return _ending(completion)


async def _is_paused(run: Run) -> bool:
    return await in_database(Run.objects.filter(id=run.id, status=Status.PAUSED).exists)


async def _follow(run: Run, completion: Completion) -> AsyncGenerator[Iterator[Delta]]:
    """The log a few events at a time. They are read as they are consumed."""
    with feed().follow(run.id, reader_id=run.user_id) as tail, suppress(RunDeletedError):
        while completion.outcome is None:
            entries = await anext(tail)
            for start in range(0, len(entries), EVENTS_AT_ONCE):
                if start:
                    async with stream_slots.of(run.user_id):  # Other users' work runs in between.
                        await asyncio.sleep(0)
                some = entries[start : start + EVENTS_AT_ONCE]
                yield (completion.take(Event.from_json(entry.json)) for entry in some if completion.outcome is None)


def _ending(completion: Completion) -> Ending:
    if isinstance(completion.outcome, Ending):
        return completion.outcome
    raise OpenAIError.from_failure(completion.outcome or Failure("aborted", "The run was deleted in the studio."))


async def _keep_alive(exchange: Exchange) -> None:
    while True:
        await asyncio.sleep(KEEP_ALIVE_SECONDS)
        await exchange.stream(": keep-alive\n\n")


async def _watch_access(credential: Credential, run: Run) -> None:
    await wait_until_access_is_lost(credential, run)
    raise invalid_key_error()


async def _run_with_watchers(work: Coroutine[Any, Any, Ending], *watchers: Coroutine[Any, Any, None]) -> Ending:
    """The result of `work`, unless a watcher raises first."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(watcher) for watcher in watchers]
            ending = await work
            for task in tasks:
                task.cancel()
    except ExceptionGroup as raised:
        raise raised.exceptions[0] from None
    return ending


def _abort_unless_debugging(run: Run) -> None:
    """Nobody will get the answer, so stop paying for it, unless someone is debugging the run or has been asked."""
    active = Run.objects.filter(id=run.id, status__in=ACTIVE).first()
    if active is None or active.requests.filter(closed_at=None).exists():
        return
    if not (active.controls.breakpoints or active.controls.stepping or active.controls.pause_request):
        with suppress(Conflict, NotFound):
            controls.abort(active, run.user)
