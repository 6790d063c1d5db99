"""Driving a run from a command: progress on stderr, Ctrl-C to abort, and an exit code."""

import asyncio
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from rich.console import Console
from rich.live import Live

from runtime.events import Event, NewerLogError, PipelineComplete, RequestOpened
from studio.refusals import Conflict, NotFound
from studio.runs import controls
from studio.runs.driving.driver import Driver
from studio.runs.live.feed import feed
from studio.runs.live.tail import RunDeletedError
from studio.runs.models import Run, Status
from studio.runs.storage.threads import in_database
from studio.runs.terminal.progress import Progress

FRAME_SECONDS = 0.1


def drive_in_foreground(make_run: Callable[[str], Run]) -> Run:
    """Drive the run that `make_run` stores under the driver id it is given, and return it once it has ended.

    What is shown is the log, not the engine, so it goes on when the run is paused and another process takes it up.
    """
    try:
        run = asyncio.run(_drive(make_run))
        return Run.objects.select_related("user").get(id=run.id)
    except (RunDeletedError, Run.DoesNotExist):
        raise NotFound("The run was deleted in the studio.") from None
    except NewerLogError as error:  # A newer server has edited or resumed the run.
        raise Conflict(str(error)) from None


def exit_code(run: Run) -> int:
    if run.status != Status.COMPLETED and not run.ceiling:
        return 1
    ending = {"status": run.status, "ceiling": run.ceiling or None, "ending": run.ending}
    bill = {"usage": run.usage, "cost_usd": run.cost_usd}
    return 3 if PipelineComplete.model_validate({**ending, **bill, "output": run.output}).is_partial else 0


async def _drive(make_run: Callable[[str], Run]) -> Run:
    interrupted = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupted.set)
    async with Driver(is_command=True) as driver:
        run = await driver.drive(make_run)
        aborting = asyncio.create_task(_abort_when(interrupted, run))
        await _show(run)
        aborting.cancel()
    return run


async def _abort_when(interrupted: asyncio.Event, run: Run) -> None:
    await interrupted.wait()
    with suppress(Conflict, NotFound):  # It has ended meanwhile.
        await in_database(controls.abort, run, run.user)


async def _show(run: Run) -> None:
    console = Console(stderr=True)
    progress, can_ask = Progress(console), console.is_terminal and sys.stdin.isatty()
    live = Live(progress, console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    with live, feed().follow(run.id) as tail:
        foreground = asyncio.create_task(_animate(live))
        async for entries in tail:
            is_asking = can_ask and bool(progress.requests)
            if entries and is_asking:  # It has been answered, here or elsewhere.
                await _cancel(foreground)
            for entry in entries:
                progress.take(Event.from_json(entry.json))
            if entries and can_ask and (is_asking or progress.requests):
                await _cancel(foreground)
                foreground = asyncio.create_task(_ask(run, live, progress.requests))
        await _cancel(foreground)


async def _ask(run: Run, live: Live, requests: list[RequestOpened]) -> None:
    from studio.runs.terminal.asking import Asker  # Its library is slow to import.

    live.stop()
    for request in requests:
        await Asker(run, live.console).ask(request)
    live.start()
    await _animate(live)


async def _animate(live: Live) -> None:
    while live.console.is_terminal:
        live.refresh()
        await asyncio.sleep(FRAME_SECONDS)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
