"""The outputs of a code step. Its code is run in a replay too, with the same clock and seed."""

import time

from runtime.engine.calls.node_call import NodeCall
from runtime.engine.calls.replies import DryRunReplies
from runtime.engine.flow.endings import CeilingHit, tool_ceiling
from runtime.engine.ports import Resources
from runtime.engine.tools.local import clock_and_seed
from runtime.events import Value
from runtime.tools.python import PythonSandbox


class CodeReplies:
    def __init__(self, sandbox: PythonSandbox, resources: Resources) -> None:
        self._sandbox, self._resources = sandbox, resources

    async def answer(self, call: NodeCall) -> CeilingHit | None:
        state, visit = call.log.state, call.visit
        if state.options.dry_run:
            await DryRunReplies().answer(call)
            return None
        fields = {
            name: values.text if isinstance(values, Value) else [value.text for value in values]
            for name, values in call.prompt.values
        }
        clock, seed = clock_and_seed(state, visit, call.node)
        async with self._resources.sandbox():
            if not call.node.attempts and (hit := tool_ceiling(state, visit)):
                return hit
            call.start()
            started = time.monotonic()
            result = await self._sandbox.run(visit.step.code or "", {"fields": fields}, clock=clock, seed=seed)
        if result.error:
            call.fail(result.error, printed=result.printed)
        else:
            duration_ms = round((time.monotonic() - started) * 1000)
            await call.complete_for_free(result.output, duration_ms, finish_reason="stop", printed=result.printed)
        return None
