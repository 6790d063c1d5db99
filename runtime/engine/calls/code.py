"""The outputs of a code step. Its code is run in a replay too, with the same clock and seed."""

import time
import zlib
from datetime import datetime

from runtime.engine.calls.node_call import NodeCall
from runtime.engine.calls.replies import DryRunReplies
from runtime.engine.ports import Resources
from runtime.events import Value
from runtime.tools.python import PythonSandbox


class CodeReplies:
    def __init__(self, sandbox: PythonSandbox, resources: Resources) -> None:
        self._sandbox, self._resources = sandbox, resources

    async def answer(self, call: NodeCall) -> None:
        state, visit = call.log.state, call.visit
        if state.options.dry_run:
            return await DryRunReplies().answer(call)
        fields = {
            name: values.text if isinstance(values, Value) else [value.text for value in values]
            for name, values in call.prompt.values
        }
        # Nothing in the seed comes from the run's id, which a fork or replay changes.
        place = (state.clock, state.instances_started, visit.loop, visit.step.id, visit.number, call.node.number)
        seed, clock = zlib.crc32(repr(place).encode()), datetime.fromisoformat(state.clock)
        async with self._resources.sandbox():
            call.start()
            started = time.monotonic()
            result = await self._sandbox.run(visit.step.code or "", {"fields": fields}, clock=clock, seed=seed)
        if result.error:
            return call.fail(result.error, printed=result.printed)
        duration_ms = round((time.monotonic() - started) * 1000)
        return await call.complete_for_free(result.output, duration_ms, finish_reason="stop", printed=result.printed)
