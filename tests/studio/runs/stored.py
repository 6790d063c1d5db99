"""Ended runs in the database, with no driver."""

import asyncio

from runtime.engine.ports import Controls
from runtime.engine.state.log import Log
from runtime.events import Program
from runtime.run import Run as RunInMemory
from studio.runs.models import Trigger
from studio.runs.starting import create_run
from tests.studio.runs.ladders import REVIEW
from tests.support.engine import FakeProvider, finished


def play(input, ladder=REVIEW):
    return asyncio.run(finished(RunInMemory.start(Program.read(ladder), input, FakeProvider().catalog)))


def store(user, played):
    log = Log(played.state)
    log.pending = list(played.log)
    return create_run(user, log, Controls(), trigger=Trigger.API)
