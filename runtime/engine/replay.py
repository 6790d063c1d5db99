"""A run's log as a script for running it again: its replies, slates, handoffs, and what people did to it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from runtime import events as ev
from runtime.engine import debugger, endings, forks
from runtime.engine.edits import apply_edit
from runtime.engine.fold import apply
from runtime.engine.knobs import count_loops, set_knobs
from runtime.engine.log import Log
from runtime.engine.starting import RefusedError, begin
from runtime.engine.state import RunState, Visit
from runtime.ladder import MAXIMA, Ceilings

StepKey = tuple[str, int, str, int]
"""An instance's suffix, loop, step and visit: the same in a run and its replay."""


@dataclass(slots=True)
class RecordedCall:
    prompt: str
    model: str
    outcome: ev.NodeComplete | ev.NodeFailed | None = None
    """None if the run was ended during the call."""
    used: bool = False


def _suffix(state: RunState) -> str:
    return state.instance.id.removeprefix(state.run_id)


def _key(state: RunState, visit: Visit) -> StepKey:
    return _suffix(state), visit.loop, visit.step.id, visit.number


def _whereabouts(state: RunState) -> tuple[StepKey, bool]:
    """The step that the run is at, and whether it is open."""
    instance, step_id = state.instance, state.instance.cursor or ""
    return (_suffix(state), instance.loop, step_id, instance.visits[instance.loop, step_id]), instance.open is not None


class Recording:
    """With `live`, a call that the recording cannot answer goes to the provider; otherwise it ends the replay."""

    def __init__(self, events: Iterable[ev.Event], *, live: bool = False) -> None:
        self.live = live
        self.handoffs: dict[tuple[str, str | None], ev.Program] = {}
        """By the id of the ladder that handed off, and the target as it named it."""
        self._slates: dict[str, dict[tuple[str, str, str], ev.SlateFile]] = defaultdict(dict)
        self._calls: dict[tuple[StepKey, int], RecordedCall] = {}
        self._interventions: dict[tuple[StepKey, bool], list[tuple[int, ev.Intervention]]] = defaultdict(list)
        self._troubles: set[StepKey] = set()
        self._halt: tuple[int, ev.RunError] | None = None
        self._passed_over = 0
        self._target: str | None = None
        self._final = RunState("")
        for event in events:
            self._note(self._final, event)
            apply(self._final, event)
        self._by_prompt: dict[tuple[str, str], list[RecordedCall]] = defaultdict(list)
        for call in self._calls.values() if live else ():
            self._by_prompt[call.prompt, call.model].append(call)

    @property
    def options(self) -> list[ev.RunOptions]:
        """Those that the run began with, and those of each fork."""
        return [self._start.options or ev.RunOptions(), *(changed.options for changed in self._changes)]

    @property
    def _changes(self) -> list[ev.RunChanged]:
        return [each for found in self._interventions.values() for _, each in found if isinstance(each, ev.RunChanged)]

    def begin(self, program: ev.Program | None = None, maxima: Ceilings = MAXIMA) -> Log:
        """The replay's first events: the recorded ones, or those of another version."""
        start, last = self._start, self._final.top.program
        assert start.program is not None
        assert start.options is not None
        if program is None or (program.id, program.source) == (last.id, last.source):
            return begin(start.program, start.inputs, start.options, maxima if self.live else start.ceilings)
        return begin(program, start.inputs, start.options, maxima)

    def stored_files(self, state: RunState) -> list[ev.SlateFile] | None:
        """The running ladder's slates as the recorded run found them, or None if it never reached that ladder."""
        ladder_id = self._start.ladder_id if state.instance is state.top else state.instance.program.id
        if ladder_id in self._slates or state.instance is state.top:
            return list(self._slates[ladder_id].values())
        return None

    def match(self, state: RunState, visit: Visit, number: int, prompt: str, model: str) -> RecordedCall | None:
        own = self._calls.get((_key(state, visit), number))
        if not self.live:
            return own if own and own.prompt == prompt else None
        same = self._by_prompt.get((prompt, model), [])
        for call in [own] if own and any(own is call for call in same) else same:
            if isinstance(call.outcome, ev.NodeComplete) and (call is own or not call.used):
                call.used = True
                return call
        return None

    def divergence(self, state: RunState, visit: Visit, number: int, prompt: str) -> ev.Divergence:
        own = self._calls.get((_key(state, visit), number))
        return ev.Divergence(step_id=visit.step.id, node_number=number, recorded=own and own.prompt, actual=prompt)

    def had_trouble(self, state: RunState, visit: Visit) -> bool:
        return _key(state, visit) in self._troubles

    def intervene(self, log: Log) -> bool:
        """Repeat the next thing that a person did at this very place, if there is one."""
        state = log.state
        done = max(state.repeated_through, self._passed_over)
        for seq, recorded in self._interventions.get(_whereabouts(state), ()):
            if seq > done:
                try:
                    self._repeat(log, seq, recorded)
                except RefusedError as refusal:
                    self._passed_over = seq
                    message = f"A change made by hand at event {seq} does not fit this version. {refusal}"
                    log.emit(ev.RunError(message=message, code="edit", non_fatal=True))
                return True
        return False

    def halt(self, state: RunState) -> ev.RunError | None:
        """The recorded ending that came from outside the ladder, once the replay has come as far."""
        if self._halt and not self.live and state.milestones >= self._halt[0]:
            return self._halt[1]
        return None

    def _repeat(self, log: Log, seq: int, recorded: ev.Intervention) -> None:
        match recorded:
            case ev.EditApplied():
                apply_edit(log, recorded.edit, recorded.by, seq)
            case ev.CursorMoved():
                debugger.move(log, recorded.step_id, seq)
            case ev.RunChanged():
                forks.change(log, self._fitted(log.state, recorded).model_copy(update={"recorded_seq": seq}))

    def _fitted(self, state: RunState, changed: ev.RunChanged) -> ev.RunChanged:
        """A replay of another version keeps that version, and takes only a fork's model and knobs."""
        program = state.top.program
        if program in (self._start.program, *(each.program for each in self._changes)):
            return changed
        knobs, _ = set_knobs(program.ladder, changed.options.knobs)
        max_loops, _ = count_loops(program.ladder, knobs, changed.options.max_loops)
        return ev.RunChanged(options=changed.options, knobs=knobs, max_loops=max_loops, ceilings=state.ceilings)

    def _note(self, state: RunState, event: ev.Event) -> None:
        match data := event.data:
            case ev.PipelineStart() if not state.stack:
                self._start = data
            case ev.HandoffStart():
                self._target = data.jump.ladder_id
            case ev.PipelineStart() if state.instance.handing_off:
                program = data.program or state.programs[data.ladder_id, data.version]
                self.handoffs.setdefault((state.instance.program.id, self._target), program)
            case ev.SlateLoaded():
                found = self._slates[data.ladder_id]
                found |= {file.path: file for file in data.files if file.path not in found}
            case ev.NodeStart():
                call = RecordedCall(data.messages[0].content, f"{data.provider}:{data.model}")
                self._calls[_key(state, state.instance.visit_of(data.step_id)), data.node_number] = call
            case ev.NodeComplete() | ev.NodeFailed():
                self._calls[_key(state, state.instance.visit_of(data.step_id)), data.node_number].outcome = data
            case ev.TroubleFound() if state.instance.open:
                self._troubles.add(_key(state, state.instance.open))
            case ev.Intervention():
                self._interventions[_whereabouts(state)].append((event.seq, data))
            case ev.RunError() if data.code in ("aborted", "handoff") or data.ceiling == "maxSpend":
                self._halt = (state.milestones, data)


def repeat_halt(log: Log, error: ev.RunError) -> None:
    if error.ceiling:
        hit = endings.CeilingHit(error.ceiling, "The recorded run hit maxSpend here.", "Replay live to go further.")
        endings.hit_ceiling(log, hit)
    else:
        endings.end_early(log, error)


def diverge(log: Log, divergence: ev.Divergence) -> None:
    how = "was never recorded" if divergence.recorded is None else "has a prompt that differs from the recorded one"
    message = f'Node {divergence.node_number} of step "{divergence.step_id}" {how}. Replay live to make that call.'
    place = log.state.instance.visit_of(divergence.step_id).place
    endings.end_early(log, ev.RunError(**place, message=message, code="divergence"), divergence)
