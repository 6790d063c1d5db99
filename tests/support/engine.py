"""Running ladders in memory, on a provider whose replies a test decides."""

import asyncio
import json
import re
from decimal import Decimal
from fnmatch import fnmatchcase
from textwrap import dedent

from runtime.engine.memory import MemoryLibrary
from runtime.engine.ports import Controls
from runtime.events import Program, RunOptions
from runtime.providers import Catalog, ProviderError, Reply, Usage
from runtime.providers.port import FunctionCall
from runtime.run import Run
from runtime.tools.port import OutcomeUnknownError, ToolOutput, ToolRules, ToolSpec, ToolUnavailableError

USAGE = Usage.of(10, 5)
PRICES = {"cheap": (1, 2), "dear": (0, 10_000)}
"""Dollars per million tokens in and out. At `USAGE`, a call to "dear" costs five cents."""
REFUSED = ProviderError("the provider said no")
BUSY = ProviderError("the provider is busy", retryable=True, retry_after=0)


class FakeProvider:
    """With no rule it answers with the prompt's last line in lower case, and then the value of a field named N."""

    name = "fake"
    output_limit = 5

    def __init__(self):
        self.calls, self._rules = [], []
        self.in_flight = self.most_in_flight = 0
        self.called = asyncio.Event()

    @property
    def prompts(self):
        return [call.prompt for call in self.calls]

    def on(self, when, *replies):
        """Send each reply in turn; the last repeats. A reply is a piece, a list of them or a function of the prompt.

        A piece is a text, an error to raise, an `asyncio.Event` to wait for, or the `Reply` to end with.
        """
        self._rules.append(([when] if isinstance(when, str) else when, list(replies)))

    async def complete(self, call, listener):
        self.calls.append(call)
        self.called.set()
        reply = self._reply_to(call.prompt)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            for piece in reply if isinstance(reply, list) else [reply]:
                await asyncio.sleep(0)
                match piece:
                    case Reply():
                        return piece
                    case Exception():
                        raise piece
                    case asyncio.Event():
                        await piece.wait()
                    case str() if piece:
                        listener.text(piece, "output")
            return Reply(usage=USAGE)
        finally:
            self.in_flight -= 1

    def price(self, model, usage, cached_tokens=0):
        if model not in PRICES:
            return None
        return Decimal(PRICES[model][0] * usage.prompt_tokens + PRICES[model][1] * usage.completion_tokens) / 10**6

    async def aclose(self):
        pass

    def _reply_to(self, prompt):
        for texts, replies in self._rules:
            if all(text in prompt for text in texts):
                reply = replies.pop(0) if len(replies) > 1 else replies[0]
                return reply(prompt) if callable(reply) else reply
        number = re.search(r"^N: (\d+)$", prompt, re.MULTILINE)
        return prompt.rpartition("\n")[2].lower() + (number[1] if number else "")

    @property
    def catalog(self):
        return Catalog([self], "cheap")

    def start(self, source, *, others=(), files=(), inputs=None, tools=None, **choices):
        """`choices` are the options and controls, by their JSON names."""
        controls = {key: choices.pop(key) for key in Controls().model_dump() if key in choices}
        library = MemoryLibrary([program(text, id) for id, text in dict(others).items()], files)
        options, controls = RunOptions(**choices), Controls(**controls)
        return Run.start(
            program(source),
            "hello",
            self.catalog,
            inputs=inputs,
            options=options,
            controls=controls,
            library=library,
            tools=tools,
        )

    async def play(self, source, **choices):
        """A run that has paused or ended."""
        return await finished(self.start(source, **choices))


def calling(*calls):
    """A reply that asks for tools, each given as its function's name and its arguments, or their raw text."""
    texts = ((name, arguments if isinstance(arguments, str) else json.dumps(arguments)) for name, arguments in calls)
    asked = tuple(FunctionCall(id="same", name=name, arguments=text) for name, text in texts)
    return Reply("tool_calls", USAGE, tool_calls=asked)


class FakeShop:
    """A toolbox with a read-only `shop.look` and a `shop.pay` that has effects. An order may be "lost" or "bad"."""

    allows_shell = False

    def __init__(self, confirm="writes"):
        self.confirm, self.calls, self.is_down = confirm, [], False

    async def find(self, patterns):
        properties = {"order": {"type": "string"}, "cents": {"type": "integer"}}
        schema = {"type": "object", "properties": properties, "required": ["order"]}
        names = [name for name in ("shop.look", "shop.pay") if any(fnmatchcase(name, each) for each in patterns)]
        if not names:
            raise ToolUnavailableError(f"There is no {patterns[0]}.")
        return [ToolSpec(name=name, input_schema=schema) for name in names]

    async def rules(self, tool):
        if self.is_down:
            raise ToolUnavailableError("The shop is down.")
        return ToolRules(read_only=tool == "shop.look", confirm=self.confirm)

    async def call(self, tool, arguments):
        self.calls.append(" ".join(map(str, [tool.removeprefix("shop."), *arguments.values()])))
        await asyncio.sleep(0)
        if arguments["order"] == "lost":
            raise OutcomeUnknownError("The connection was lost.")
        return ToolOutput(f"did {self.calls[-1]}", is_error=arguments["order"] == "bad")


def program(source, id="local/ladder"):
    """`name` may be left out. $N stands for a field with the node's number, and $NOTES for a slate of one file."""
    source = dedent(source).replace("$N ", "{ name: N, type: nodeInfo } ")
    source = source.replace("$NOTES", "slates: [{ title: M, folders: [{ name: f, files: [{ name: a.md }] }] }]")
    return Program.read(f"name: Test\n{source}", id)


async def finished(run):
    await run.finish()
    return run


def data(run, type, **having):
    """The JSON payloads of the run's events of that type that have these values."""
    payloads = (event.data.model_dump(mode="json") for event in run.log if event.type == type)
    return [payload for payload in payloads if having.items() <= payload.items()]


def started(run):
    return [start["stepId"] for start in data(run, "step_start")]


def ending(run):
    last = run.log[-1]
    assert last.ends_run
    return last.data


def contents(run):
    return {file.file: file.content for file in run.state.files}


def seq_of(run, step_id, **having):
    wanted = {"stepId": step_id, **having}.items()
    return next(e.seq for e in run.log if e.type == "step_start" and wanted <= e.data.model_dump().items())
