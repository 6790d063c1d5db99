"""A runner's ports for a replay: each answers from a recording."""

from collections import defaultdict
from collections.abc import Hashable

from runtime import events as ev
from runtime.engine.actions import Action, EndInstance, ResolveStep, StartStep, StopAtCeiling
from runtime.engine.calls.billing import close_attempts
from runtime.engine.calls.node_call import NodeCall
from runtime.engine.calls.replies import ReplySource
from runtime.engine.debugger import forks, pausing
from runtime.engine.debugger.edits import apply_edit, edit_before_gate
from runtime.engine.debugger.recording import RecordedCall, Recording, content_of, position_of, settings_key, step_key
from runtime.engine.flow import answers, endings
from runtime.engine.flow.knobs import count_loops, set_knobs
from runtime.engine.ports import GivenAnswer, Library
from runtime.engine.starting import RefusedError
from runtime.engine.state import Node, RunState, ToolUse, Visit
from runtime.engine.state.log import Log
from runtime.providers.catalog import Catalog
from runtime.providers.port import Call
from runtime.wire import as_text

_NOT_ANSWERED = 'Step "{}" has no recorded answer, and a replay cannot ask a person. Fork the run instead.'


class RecordedReplies:
    """A call that the recording cannot answer goes to `fallback`, or with none is added to `unanswered`."""

    def __init__(self, recording: Recording, fallback: ReplySource | None) -> None:
        self._recording, self._fallback = recording, fallback
        self.unanswered: list[ev.Divergence] = []
        self._used: set[RecordedCall] = set()
        self._replies: dict[Hashable, list[RecordedCall]] = defaultdict(list)
        for recorded in recording.calls.values() if fallback else ():
            if isinstance(recorded.outcome, ev.ModelReply):
                self._replies[recorded.content, recorded.settings].append(recorded)

    async def answer(self, call: NodeCall) -> endings.CeilingHit | None:
        state = call.log.state
        own = self._recording.calls.get((step_key(state, call.visit), call.node.number, call.node.turn))
        requests = self._forms_of(call.request)
        if self._fallback:
            settings = settings_key(state, call.visit)
            same = [each for content in requests for each in self._replies.get((content, settings), [])]
            recorded = own if own in same else next((each for each in same if each not in self._used), None)
            if recorded is None:
                return await self._fallback.answer(call)
        elif own and own.content in requests:
            recorded = own
        else:
            self._leave_unanswered(call, own.prompt if own else None)
            return None
        call.request = requests[recorded.content]
        await self._repeat(call, recorded)
        return None

    @staticmethod
    def _forms_of(request: Call) -> dict[bytes, Call]:
        """By content, the request as it goes to a provider that takes its response format, and to any other."""
        forms = [request, request.with_schema_in_prompt()] if request.response_format else [request]
        return {content_of(form): form for form in forms}

    def first_unused(self, state: RunState) -> ev.Divergence | None:
        """A recorded call that the replay has not made. The count covers those that an earlier process made."""
        for ((_, _, step_id, _), number, _), recorded in self._recording.calls.items():
            if recorded not in self._used and state.calls < len(self._recording.calls):
                prompt = recorded.prompt
                return ev.Divergence(kind="unused", step_id=step_id, node_number=number, recorded=prompt, actual="")
        return None

    async def _repeat(self, call: NodeCall, recorded: RecordedCall) -> None:
        self._used.add(recorded)
        match outcome := recorded.outcome:
            case ev.ModelReply():
                await call.repeat(outcome)
            case ev.NodeFailed():
                call.start()
                call.fail(outcome.message)
            case None:
                call.start()
                self._leave_unanswered(call, None)

    def _leave_unanswered(self, call: NodeCall, recorded: str | None) -> None:
        place = {"step_id": call.visit.step.id, "node_number": call.node.number}
        self.unanswered.append(ev.Divergence(**place, recorded=recorded, actual=call.request.prompt))


class RecordedLibrary:
    """Ladders and slates as the recorded run found them. Those that it never reached come from `fallback`."""

    def __init__(self, recording: Recording, state: RunState, fallback: Library) -> None:
        self._recording, self._state, self._fallback = recording, state, fallback

    async def find(self, ladder_id: str, within: ev.Program) -> ev.Program:
        recorded = None if self._state.latest_handoffs else self._recording.handoffs.get((within.id, ladder_id))
        return recorded or await self._fallback.find(ladder_id, within)

    async def stored_files(self, ladder_id: str) -> list[ev.SlateFile]:
        recording = self._recording
        if self._state.instance is self._state.top:  # Under whichever id its ladder is being replayed.
            return list(recording.slates.get(recording.start.ladder_id, {}).values())
        if ladder_id in recording.slates:
            return list(recording.slates[ladder_id].values())
        return await self._fallback.stored_files(ladder_id)


class ReplayDebugger:
    """Repeats what people did to the recorded run, and ends the replay where it leaves the recording."""

    def __init__(self, recording: Recording, replies: RecordedReplies, catalog: Catalog) -> None:
        self._recording, self._replies, self._catalog = recording, replies, catalog
        self._refused_through = 0
        self.can_ask = self.simulates_tools = False

    def before(self, log: Log, action: Action) -> bool:
        if self._repeat_ending(log):
            return True
        if isinstance(action, EndInstance) and (divergence := self._difference_at_the_end(log.state)):
            self._diverge(log, divergence)
            return True
        return isinstance(action, StartStep | StopAtCeiling | ResolveStep) and self._intervene(log)

    def after_calls(self, log: Log) -> bool:
        unanswered, self._replies.unanswered = self._replies.unanswered, []
        close_attempts(log, self._catalog, "aborted")  # Those that the recorded run never finished.
        # A call may be unanswered because a person edited its prompt in the middle of the step.
        owes_edit = any(seq > self._done_through(log) for seq in self._edits_before_gate(log))
        if (unanswered or owes_edit) and self._intervene(log):
            return True
        differing = [call for call in unanswered if call.recorded is not None]
        if not differing and self._repeat_ending(log):
            return True
        if unanswered:
            self._diverge(log, (differing or unanswered)[0])
        return bool(unanswered)

    def holds_trouble(self, state: RunState, visit: Visit) -> bool:
        return step_key(state, visit) in self._recording.troubles

    def stops_at_tools(self, state: RunState, visit: Visit) -> bool:
        return False

    def recorded_result(self, state: RunState, key: str) -> ev.ToolOutcome | None:
        return self._recording.tool_results.get(key)

    def may_run_tool(self, visit: Visit, node: Node, use: ToolUse) -> bool:
        if not self._recording.live:
            self.note_unanswered(visit, node, f"{use.asked.tool}({as_text(use.arguments)})")
        return self._recording.live

    def given_answer(self, state: RunState, visit: Visit) -> GivenAnswer | None:
        return self._recording.answers.get(step_key(state, visit))

    def note_unanswered(self, visit: Visit, node: Node, what: str) -> None:
        place = {"step_id": visit.step.id, "node_number": node.number}
        self._replies.unanswered.append(ev.Divergence(**place, recorded=None, actual=what))

    def _repeat_ending(self, log: Log) -> bool:
        """Repeat an ending that came from outside the ladder, once the replay has come as far."""
        ending = self._recording.external_ending
        if ending is None or self._recording.live or log.state.milestones < ending.milestones:
            return False
        close_attempts(log, self._catalog, "aborted")
        if ceiling := ending.error.ceiling:
            hit = endings.CeilingHit(ceiling, "The recorded run hit maxSpend here.", "Replay live to go further.")
            endings.hit_ceiling(log, hit)
        else:
            endings.end_early(log, ending.error)
        return True

    def _difference_at_the_end(self, state: RunState) -> ev.Divergence | None:
        """Every prompt may match and the run still differ: it left out a call, or answers from another step."""
        answer, recording = state.instance.answer, self._recording
        if recording.live or answer is None or not answers.ends_the_run(state):
            return None
        if unused := self._replies.first_unused(state):
            return unused
        if answer.output == recording.answer:
            return None
        place = {"step_id": state.instance.ladder.exit, "node_number": answer.number}
        return ev.Divergence(kind="answer", **place, recorded=recording.answer, actual=answer.output)

    def _diverge(self, log: Log, divergence: ev.Divergence) -> None:
        close_attempts(log, self._catalog, "aborted")
        place = log.state.instance.visit_of(divergence.step_id).place if divergence.kind == "prompt" else {}
        is_question = place and log.state.instance.visit_of(divergence.step_id).kind == "ask"
        message = _NOT_ANSWERED.format(divergence.step_id) if is_question else _explain(divergence)
        endings.end_early(log, ev.RunError(**place, message=message, code="divergence"), divergence)

    def _edits_before_gate(self, log: Log) -> list[int]:
        return self._recording.edits_before_gate.get(position_of(log.state), [])

    def _done_through(self, log: Log) -> int:
        return max(log.state.repeated_through, self._refused_through)

    def _intervene(self, log: Log) -> bool:
        """Repeat the next thing that was done at this very place, if there is one."""
        for seq, recorded in self._recording.interventions.get(position_of(log.state), ()):
            if seq > self._done_through(log):
                try:
                    self._repeat(log, seq, recorded)
                except RefusedError as refusal:
                    self._refused_through = seq
                    message = f"A change made by hand at event {seq} does not fit this version. {refusal}"
                    log.emit(ev.RunError(message=message, code="edit", non_fatal=True))
                return True
        return False

    def _repeat(self, log: Log, seq: int, recorded: ev.Intervention) -> None:
        match recorded:
            case ev.EditApplied(edit=ev.OutputEdit() as edit) if seq in self._edits_before_gate(log):
                edit_before_gate(log, edit, recorded.by, seq)
            case ev.EditApplied():
                self._check_instruction_is_unchanged(log.state, seq, recorded.edit)
                apply_edit(log, recorded.edit, recorded.by, seq)
            case ev.CursorMoved():
                pausing.move(log, recorded.step_id, seq)
            case ev.RunChanged():
                forks.change(log, self._fitted(log.state, recorded).model_copy(update={"recorded_seq": seq}))
            case _:
                log.emit(recorded.model_copy(update={"recorded_seq": seq}))

    def _check_instruction_is_unchanged(self, state: RunState, seq: int, edit: ev.Edit) -> None:
        """An old edit must not hide a new instruction, unless the two are the same."""
        if not isinstance(edit, ev.PromptEdit) or edit.step_id not in state.instance.ladder.steps_by_id:
            return
        recorded = self._recording.edited_instructions[seq]
        if state.instance.ladder.instruction(edit.step_id) not in (recorded, edit.system_prompt):
            raise RefusedError(f'The ladder now gives step "{edit.step_id}" another instruction, which is used.')

    def _fitted(self, state: RunState, changed: ev.RunChanged) -> ev.RunChanged:
        """A replay of another version keeps that version, and takes only a fork's model and knobs."""
        program = state.top.program
        if program in self._recording.programs:
            return changed
        knobs, _ = set_knobs(program.ladder, changed.options.knobs)
        max_loops, _ = count_loops(program.ladder, knobs, changed.options.max_loops)
        return ev.RunChanged(options=changed.options, knobs=knobs, max_loops=max_loops, ceilings=state.ceilings)


def _explain(divergence: ev.Divergence) -> str:
    node = f'Node {divergence.node_number} of step "{divergence.step_id}"'
    if divergence.kind == "unused":
        return f"{node} made a call in the recorded run, and makes none in this version."
    if divergence.kind == "answer":
        return f"{node} now gives the answer, which differs from the recorded one."
    how = "was never recorded" if divergence.recorded is None else "has a prompt that differs from the recorded one"
    return f"{node} {how}. Replay live to make that call."
