"""A run's progress: a line for each thing that has happened and, on a terminal, the nodes that are at work."""

from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import Console, Group, RenderableType
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from runtime import events as ev
from runtime.engine.calls.budget import dollars
from runtime.engine.calls.settings import main_model
from runtime.engine.state import RunState, Visit
from runtime.engine.state.fold import apply
from runtime.ladder.wording import shorten
from runtime.wire import as_text
from studio.figures import caveat, counted, duration
from studio.terminal_text import one_line
from studio.web.prefix import public_url

LATEST_CHARACTERS = 300
TOOL_CHARACTERS = 100
_MARKS = {
    "waiting": ("·", "dim"),
    "asking": ("?", "yellow"),
    "done": ("✓", "green"),
    "failed": ("✗", "red"),
    "skipped": ("–", "dim"),
}


class Progress:
    """Give it every event. As a renderable it shows the open step."""

    def __init__(self, console: Console) -> None:
        self._console, self._state = console, RunState("")
        self._latest: dict[tuple[str, int], str] = {}
        self._waits: dict[tuple[str, int], str] = {}
        self._step_starts: dict[tuple[str, str], ev.Event] = {}
        self._spinner = Spinner("dots", style="cyan")

    @property
    def requests(self) -> list[ev.RequestOpened]:
        """Those that the run has paused for."""
        return self._state.requests if self._state.pause else []

    def take(self, event: ev.Event) -> None:
        # A step's end closes its visit, so lines are made before the event is applied.
        for line in self._lines(event):
            self._console.print(line, soft_wrap=True)
        apply(self._state, event)
        match data := event.data:
            case ev.StepStart():
                self._step_starts[event.instance_id, data.step_id] = event
                self._latest, self._waits = {}, {}
            case ev.NodeStart():
                self._latest[data.step_id, data.node_number] = ""
                self._waits.pop((data.step_id, data.node_number), None)
            case ev.AttemptEnded(retry_in_ms=int()):
                self._waits[data.step_id, data.node_number] = _next_attempt(data)
            case ev.NodeComplete() | ev.NodeFailed():
                self._waits.pop((data.step_id, data.node_number), None)
            case ev.CallProgress():
                self._waits[data.step_id, data.node_number] = data.message
            case ev.ToolCall():
                self._waits[data.step_id, data.node_number] = f"calls {data.tool}"
            case ev.RequestOpened():
                self._waits[data.step_id, data.node_number] = "waits for a person"
            case ev.Token():
                key = data.step_id, data.node_number
                self._waits.pop(key, None)
                self._latest[key] = (self._latest.get(key, "") + data.text)[-LATEST_CHARACTERS:]

    def __rich__(self) -> RenderableType:
        state = self._state
        if not state.stack or state.ending or state.pause or not state.instance.open:
            return Group()
        nodes = [(visit, node) for visit in self._members() for node in visit.nodes.values()]
        nodes = nodes[: max(self._console.height - 3, 1)]
        labels = [self._title(visit) + (f" {node.number}" if len(visit.nodes) > 1 else "") for visit, node in nodes]
        width = min(max(map(cell_len, labels), default=0), self._console.width // 2)
        table = Table.grid(padding=(0, 1))
        for (visit, node), label in zip(nodes, labels, strict=True):
            mark = self._spinner if node.status == "streaming" else Text(*_MARKS[node.status])
            words = self._words((visit.step.id, node.number), self._console.width - width - 4)
            table.add_row(mark, Text(set_cell_size(label, width), "bold"), Text(words, "dim"))
        return Group(table, Text(f"  {self._spend()} so far. Ctrl-C aborts.", "dim", no_wrap=True))

    def _words(self, node: tuple[str, int], room: int) -> str:
        """Why the node is waiting, or else the end of what it has written."""
        if wait := self._waits.get(node):
            return set_cell_size(one_line(wait), room).rstrip()
        return set_cell_size(one_line(self._latest.get(node, ""))[::-1], room).rstrip()[::-1]

    def _lines(self, event: ev.Event) -> Iterator[Text]:
        match data := event.data:
            case ev.PipelineStart(options=ev.NamedOptions() as options, program=ev.Program() as program):
                model = main_model(program.ladder, options)
                how = "as a dry run" if options.dry_run else f"on {model or 'no model'}"
                yield Text.assemble(
                    (one_line(program.ladder.name), "bold"), (f" {one_line(how)}, {event.run_id}", "dim")
                )
            case ev.StepComplete() if data.step_id in (visits := {v.step.id: v for v in self._members()}):
                yield self._step_line(visits[data.step_id], data, event)
            case ev.CallProgress() if not self._console.is_terminal and data.message not in self._waits.values():
                yield _note("·", "dim", f"{data.step_id}: {data.message}")
            case ev.AttemptEnded(retry_in_ms=int()):
                mark = ("·", "dim") if data.retry_reason == "parameter" else ("↻", "yellow")
                yield _note(*mark, f"{data.step_id}, node {data.node_number}, {_next_attempt(data)}")
            case ev.ToolResult():
                mark = ("!", "yellow") if data.is_error else ("·", "dim")
                yield _note(*mark, f"{data.step_id}, node {data.node_number}: {_tool_call(data)}, {_fate(data)}")
            case ev.StepPaused(reason="input"):
                for request in self._state.requests:
                    yield _note("?", "yellow", f"{request.step_id}, node {request.node_number}: {_need(request)}")
                link = public_url("runs:run", args=[event.run_id])
                yield _note("‖", "yellow", f"The run is waiting for a person. Answer at {link} or abort with Ctrl-C.")
            case ev.RequestAnswered(timed_out=True):
                yield _note("!", "yellow", f"{data.step_id}: nobody answered in time")
            case ev.NodeFailed():
                yield _note("✗", "red", f"{data.step_id}, node {data.node_number}: {data.message}")
            case ev.RunError() if data.non_fatal or data.output_step_id:
                yield _note("!", "yellow", data.message)
            case ev.HandoffStart():
                yield _note("→", "cyan", f"Handed off to {data.target_ladder_id}")
            case ev.StepPaused():
                paused = " ".join(filter(None, [f'Paused at "{data.step_id}".', data.message]))
                yield _note("‖", "yellow", f"{paused} Resume it in the studio; Ctrl-C aborts.")
            case ev.PipelineResumed():
                yield _note("▸", "cyan", f"Resumed by {data.by}" if data.by else "Resumed")
            case ev.PipelineComplete() if event.ends_run:
                if data.error:
                    yield _note("✗", "red", data.error)
                yield Text.assemble((self._outcome(data), "bold"), (f": {self._spend()}", "dim"))

    def _outcome(self, end: ev.PipelineComplete) -> str:
        outcome = f"Stopped at {end.ceiling}" if end.ceiling else end.status.capitalize()
        if end.status != "completed":
            return outcome
        outcome = f"{outcome} {caveat(self._state.warnings, self._state.failed_calls)}".rstrip()
        return f"{outcome}, and the answer is cut off" if end.ending == "cut" else outcome

    def _members(self) -> list[Visit]:
        return visit.members if (visit := self._state.instance.open) else []

    def _step_line(self, visit: Visit, end: ev.StepComplete, event: ev.Event) -> Text:
        count, survivors = len(visit.nodes), len(visit.survivors)
        seconds = (event.time - self._step_starts[event.instance_id, end.step_id].time).total_seconds()
        facts = [counted(count, "node")]
        if visit.is_rejected:
            facts.append("rejected")
        elif survivors < count:
            facts.append("cut short" if end.cut_short else f"{survivors} kept")
        facts.append(f"{seconds:.1f} s")
        if end.action == "jump":
            facts.append(f'jumps to "{end.next_step_id}"')
        mark = ("✗ ", "red") if end.action in ("abort", "retry") else ("✓ ", "green")
        return Text.assemble(mark, self._title(visit), (f"  {one_line(', '.join(facts))}", "dim"))

    def _title(self, visit: Visit) -> str:
        loop = f" (loop {visit.loop + 1})" if self._state.instance.max_loops > 1 else ""
        return one_line(visit.step.name) + loop + (f" (depth {visit.depth})" if visit.depth else "")

    def _spend(self) -> str:
        spend = self._state.spend
        cost = dollars(spend.priced)
        if spend.unpriced:
            cost = f"{cost} + unpriced" if spend.priced else "cost unknown"
        return f"{counted(spend.calls, 'call')}, {counted(spend.usage.total_tokens, 'token')}, {cost}"


def _note(mark: str, style: str, message: str) -> Text:
    return Text.assemble((f"{mark} ", style), one_line(message))


def _tool_call(call: ev.ToolResult | ev.RequestOpened) -> str:
    return shorten(f"{call.tool} {as_text(call.arguments)}", TOOL_CHARACTERS)


def _fate(result: ev.ToolResult) -> str:
    if result.by:
        return f"{'rejected' if result.is_error else 'answered'} by {result.by}"
    if result.is_error:
        return f"failed: {shorten(result.output, TOOL_CHARACTERS)}"
    return "answered from the record" if result.reused else duration(result.duration_ms)


def _need(request: ev.RequestOpened) -> str:
    if request.question:
        return request.question
    need = "may or may not have had its effect" if request.reason == "outcome_unknown" else "needs approval"
    return f"{_tool_call(request)} {need}"


def _next_attempt(ended: ev.AttemptEnded) -> str:
    plans = {
        "rate_limit": f"waits {duration(ended.retry_in_ms)} for a rate limit",
        "parameter": "adjusts its request",
        None: "tries again",
    }
    return f"{plans[ended.retry_reason]}: {ended.message}"
