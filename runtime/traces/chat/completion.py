"""One pure function of the log gives both forms of a chat completion: a whole one is its deltas, joined."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from runtime import events as ev
from runtime.engine.state import Instance, RunState, Visit
from runtime.engine.state.fold import apply
from runtime.ladder import JumpAction
from runtime.providers.port import Usage
from runtime.traces.chat.disclosure import Disclosure
from runtime.traces.chat.think_block import ThinkBlock
from runtime.traces.chat.trace_text import TraceText


class Delta(NamedTuple):
    content: str
    reasoning: str
    event: str | None
    """The event as JSON, if the client may see it."""


@dataclass(frozen=True, slots=True)
class Ending:
    finish_reason: Literal["stop", "length"]
    usage: Usage
    cost_usd: Decimal | None
    ceiling: ev.Ceiling | None


@dataclass(frozen=True, slots=True)
class Failure:
    code: Literal["aborted", "ceiling", "failed", "answer_changed"]
    message: str


class Completion:
    """Give `take` a run's events in order, until `outcome` is set.

    With `streamed` the answer goes out as it is written, when it can. What has gone out cannot be taken back, so the
    outcome is a failure unless it adds up to the run's answer. None of it goes out before the seq `live_from`, so a
    client that joins late is spared the attempts that had already failed. `may_ask_later` says that a ladder which this
    one can hand off to asks a person, which the log does not show until the handoff.
    """

    def __init__(self, *, streamed: bool, live_from: int = 0, may_ask_later: bool = False) -> None:
        self._may_ask_later = may_ask_later
        self.outcome: Ending | Failure | None = None
        self._streamed, self._live_from, self._state = streamed, live_from, RunState("")
        self._trace, self._block, self._disclosure = TraceText(), ThinkBlock(), Disclosure(self._state)
        self._mode = "off"
        self._live: tuple[str, int] | None = None
        """The step and node whose tokens are the content."""
        self._unsent: list[str] = []
        self._sent: list[str] = []

    @property
    def pause_message(self) -> str | None:
        """Why the host has paused the run, if the events so far end so."""
        return self._state.pause.message if self._state.pause else None

    def take(self, event: ev.Event) -> Delta:
        data = event.data
        hidden = isinstance(data, ev.Token | ev.AttemptEnded) and not self._shows_tokens_of(data.step_id)
        public = self._disclosure.public_json(event, hidden=hidden)
        apply(self._state, event)
        answer = self._follow(event)
        if self._unsent and self.outcome is None and event.seq >= self._live_from:
            answer, self._unsent = "".join(self._unsent), []
            self._sent.append(answer)
        trace = self._trace.take()
        if self._mode != "inline":
            return Delta(answer, trace, public)
        thought = self._block.add(trace)
        return Delta(thought + (self._block.close() if answer or self.outcome else "") + answer, "", public)

    def _shows_tokens_of(self, step_id: str) -> bool:
        instance = self._state.instance
        visit, is_exit = instance.visit_of(step_id), not instance.depth and step_id == instance.ladder.exit
        if (instance.ladder.ask_steps or self._may_ask_later) and not _gives_the_answer(instance, visit):
            is_exit = False  # A person may yet reject it.
        # With tools, any token may turn out to be part of a call.
        return not visit.step.rounds and (is_exit or self._in_trace(visit))

    def _in_trace(self, visit: Visit) -> bool:
        return self._mode != "off" and visit.step.timeline is not None

    def _follow(self, event: ev.Event) -> str:
        """At the run's end, returns the rest of the answer."""
        match data := event.data:
            case ev.AboutNode():
                self._tell_trace(data)
                if (data.step_id, data.node_number) == self._live:
                    self._follow_answer(data)
            case ev.PipelineStart(depth=0):
                self._mode = self._state.top.ladder.trace.mode
            case ev.NodesPlanned():
                self._open(self._state.instance.visit_of(data.step_id))
            case ev.CallsEnded() | ev.StepComplete():
                self._trace.close()
                self._live = None
            case ev.PipelineComplete() if event.ends_run:
                return self._end(data)
        return ""

    def _open(self, visit: Visit) -> None:
        instance, numbers = self._state.instance, list(visit.nodes)
        assert instance.open is not None
        if numbers and _gives_the_answer(instance, visit):
            answering = numbers.pop()
            # Inline, the answer has to wait for the trace of the other steps in its group.
            others = (member for member in instance.open.members if member is not visit)
            # Structured output may yet be repaired or cut out of its reply, and a reply may turn out to call a tool.
            is_final = visit.step.output is None and not visit.step.rounds and visit.kind != "ask"
            if self._streamed and is_final and not (self._mode == "inline" and any(map(self._in_trace, others))):
                self._live = visit.step.id, answering
            if not numbers:
                return
        if self._in_trace(visit):
            name = _one_line(visit.step.checkpoint.node_heading or "Node")
            nodes = ((number, f"### {name} {number}\n\n" if len(visit.nodes) > 1 else "") for number in numbers)
            self._trace.open(visit.step.id, _heading(instance, visit), nodes, alone=visit.group_id is None)

    def _tell_trace(self, data: ev.AboutNode) -> None:
        if (node_text := self._trace.nodes.get((data.step_id, data.node_number))) is None:
            return
        has_tools = self._state.instance.visit_of(data.step_id).step.rounds > 0
        match data:
            case ev.Token(channel="output") if not has_tools:
                node_text.append(data.text)
                node_text.attempt_has_text = True
            case ev.NodeStart():
                if data.attempt > 1 and node_text.attempt_has_text:
                    node_text.mark(f"retry: attempt {data.attempt}", end="\n")
                node_text.started, node_text.attempt_has_text = True, False
            case ev.NodeFailed():
                node_text.mark("failed")
                node_text.ended = True
            case ev.NodeComplete(kind="model") if has_tools and data.output:  # A tool step's output is a result.
                node_text.append(data.output)
                node_text.ended = True
            case ev.NodeComplete() | ev.NodeSkipped():
                node_text.ended = True

    def _follow_answer(self, data: ev.AboutNode) -> None:
        match data:
            case ev.Token(channel="output"):
                self._unsent.append(data.text)
            case ev.NodeComplete() if data.thinking and self._sent:
                self._sent = [data.output]  # Its reasoning went out before it, and cannot be taken back.
            case ev.NodeComplete() if data.thinking:
                self._unsent = [data.output]
            case ev.NodeStart() if self._sent:
                self.outcome = _changed(f'The call of step "{data.step_id}" broke off and needed a retry')
            case ev.NodeStart() | ev.AttemptEnded():
                self._unsent = []

    def _end(self, ending: ev.PipelineComplete) -> str:
        why, sent = self._disclosure.error or "", "".join(self._sent)
        if ending.status == "failed" or ending.output is None or self._disclosure.withholds_output:
            self.outcome = Failure(
                "ceiling" if ending.ceiling else "aborted" if ending.status == "aborted" else "failed", why
            )
        elif not ending.output.startswith(sent):
            self.outcome = _changed("The run ended with another answer")
        else:
            self.outcome = Ending(
                "length" if ending.is_partial else "stop", ending.usage, ending.cost_usd, ending.ceiling
            )
            return ending.output[len(sent) :]
        return ""


def _gives_the_answer(instance: Instance, visit: Visit) -> bool:
    """Whether this is sure to be the last execution of the exit step."""
    step, ladder = visit.step, instance.ladder
    if instance.depth or step.id != ladder.exit or step.gate or step.recursion:
        return False
    last = ladder.steps[-1]
    siblings = [sibling for sibling in last.steps if sibling.id != step.id]
    return (
        visit.loop == instance.max_loops - 1
        and last.id in (step.id, visit.group_id)
        and not any(sibling.dynamic or sibling.type == "ask" for sibling in siblings)
        and not any(isinstance(action, JumpAction) for member in (step, *siblings) for action in member.actions)
    )


def _heading(instance: Instance, visit: Visit) -> str:
    title = visit.step.checkpoint.heading or visit.step.name
    if visit.group_id:
        title = f"{instance.ladder.steps_by_id[visit.group_id].name} / {title}"
    loop = f" (loop {visit.loop + 1})" if instance.max_loops > 1 else ""
    depth = f" (depth {instance.depth})" if instance.depth else ""
    return f"## {_one_line(title)}{loop}{depth}\n\n"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _changed(what: str) -> Failure:
    return Failure("answer_changed", f"{what} after part of the answer was sent. Discard that part and ask again.")
