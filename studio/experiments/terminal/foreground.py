"""Running an experiment from a command, with progress on stderr and Ctrl-C to stop."""

import asyncio
import signal
from contextlib import nullcontext, suppress

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from studio import outages
from studio.experiments import controls, results
from studio.experiments.models import Experiment
from studio.experiments.scheduler import schedule
from studio.experiments.starting import Draft
from studio.figures import counted, usd
from studio.refusals import Conflict, NotFound
from studio.runs.driving.driver import Driver
from studio.runs.storage.threads import in_database
from studio.terminal_text import one_line

REFRESH_SECONDS = 0.5
LINE_SECONDS = 10
"""Between the lines of progress in a log, which cannot be redrawn."""
STOP_SECONDS = 3
"""For scoring what ends just after Ctrl-C. The driver then gives the calls in flight a little longer."""


def run_in_foreground(draft: Draft) -> Experiment:
    """Start the experiment, and return it once it has completed or stopped."""
    experiment = asyncio.run(_run(draft))
    if current := Experiment.objects.select_related("user", "dataset").filter(id=experiment.id).first():
        return current
    raise NotFound("The experiment was deleted in the studio.")


async def _run(draft: Draft) -> Experiment:
    interrupted, console = asyncio.Event(), Console(stderr=True, markup=False, emoji=False, highlight=False)
    for number in (signal.SIGINT, signal.SIGTERM):  # Otherwise the next server would go on with a cancelled CI job.
        asyncio.get_running_loop().add_signal_handler(number, interrupted.set)
    async with Driver(is_command=True) as driver:
        await driver.beat()
        experiment = await in_database(draft.start, driver.id)
        console.print(await in_database(_introduction, draft), soft_wrap=True)
        scheduling = asyncio.create_task(schedule(driver, experiment.id, keep_runs=True))
        showing = asyncio.create_task(_show_progress(experiment, console))
        interruption = asyncio.create_task(interrupted.wait())
        await asyncio.wait([scheduling, interruption], return_when=asyncio.FIRST_COMPLETED)
        if not scheduling.done():
            console.print("Stopping. The calls in flight get a few seconds to finish.", soft_wrap=True)
            with suppress(Conflict, NotFound):  # It has ended meanwhile.
                await in_database(controls.stop, experiment, experiment.user, "The command was interrupted.")
            await asyncio.wait([scheduling], timeout=STOP_SECONDS)
        for task in (tasks := [scheduling, showing, interruption]):
            task.cancel()
        await asyncio.wait(tasks)
    return experiment


def _introduction(draft: Draft) -> str:
    preview, experiment = draft.preview(), draft.experiment
    cost = f"at most {usd(preview.at_most_usd)}"
    if preview.unpriced_models:
        cost += f" apart from {', '.join(preview.unpriced_models)}, for which there is no price and so no cap"
    return one_line(f"{experiment.name} ({experiment.id}): {counted(preview.trials, 'trial')}, {cost}.")


async def _show_progress(experiment: Experiment, console: Console) -> None:
    columns = BarColumn(), TextColumn("{task.description}", markup=False), TimeRemainingColumn()
    bar = Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=experiment.trial_count)
    with bar if console.is_interactive else nullcontext():
        while True:
            await asyncio.sleep(REFRESH_SECONDS if console.is_interactive else LINE_SECONDS)
            with outages.suppressed():  # The driver reports a lost database.
                now = await in_database(results.brief, experiment)
                line = f"{now.done:,} of {counted(now.trials, 'trial')}, {usd(now.spent_usd)}"
                if console.is_interactive:
                    bar.update(task, completed=now.done, description=f"{line}. Ctrl-C stops.", refresh=True)
                else:
                    console.print(line, soft_wrap=True)
