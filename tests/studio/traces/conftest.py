import asyncio

import pytest

from runtime.engine.ports import Controls
from runtime.engine.state.fold import fold
from runtime.engine.state.log import Log
from studio.runs.models import Run, Trigger
from studio.runs.starting import create_run
from tests.support.engine import FakeProvider

LADDER = """
    exit: answer
    $NOTES
    steps:
      - id: draft
        nodes: 2
        fields: [{ name: Q, type: text, from: input.long }, $N ]
        systemPrompt: DRAFT
        then: { write: { to: { slate: M, folder: f, file: a.md }, from: output } }
      - { id: answer, systemPrompt: ANSWER, recursion: { maxDepth: 1 } }
"""
LONG = 'A "long" é\n\x01\u2028 text. ' * 200


@pytest.fixture(autouse=True)
def runs_dir(settings, tmp_path):
    settings.RUNS_DIR = tmp_path / "runs"
    return settings.RUNS_DIR


@pytest.fixture
def store_run(db):
    """`store_run(user)` plays a ladder in memory and stores its log, or with `through` that many events of it."""

    def store_run(user, through=None, choices=None, **columns):
        played = asyncio.run(FakeProvider().play(LADDER, inputs={"long": LONG}, **choices or {}))
        events = played.log[:through]
        log = Log(fold(events))
        log.pending = events
        run = create_run(user, log, Controls(), trigger=Trigger.API, created_at=events[0].time)
        Run.objects.filter(id=run.id).update(**columns)
        return Run.objects.get(id=run.id)

    return store_run
