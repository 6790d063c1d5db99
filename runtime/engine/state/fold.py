"""A run's state is a fold of its events.

Events record outcomes, so nothing here runs a gate, evicts a line or reads YAML: a newer engine reads an old log
exactly as the engine that wrote it did.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from runtime import events as ev
from runtime.engine.slates.files import apply_patch, changed
from runtime.engine.state import Attempt, Instance, Node, RunState, Spend, ToolUse, Turn, Visit

P = TypeVar("P", bound=ev.Payload)
Rule = Callable[[RunState, P], None]
_RULES: dict[type[ev.Payload], Rule[Any]] = {}


def fold(events: Iterable[ev.Event]) -> RunState:
    """The state after these events. The tokens of finished attempts may be left out."""
    state = RunState("")
    for event in events:
        apply(state, event)
    return state


def apply(state: RunState, event: ev.Event) -> None:
    kind = type(event.data)
    state.run_id, state.seq = event.run_id, event.seq
    state.size += event.data.size
    state.milestones += ev.Trait.MILESTONE in kind.traits
    if isinstance(event.data, ev.Intervention):
        state.repeated_through = event.data.recorded_seq or 0
    if rule := _RULES.get(kind):
        rule(state, event.data)


def _on(kind: type[P]) -> Callable[[Rule[P]], Rule[P]]:
    return lambda rule: _RULES.setdefault(kind, rule)


def _node(state: RunState, data: ev.AboutNode) -> Node:
    return state.instance.visit_of(data.step_id).nodes[data.node_number]


@_on(ev.PipelineStart)
def _start_instance(state: RunState, data: ev.PipelineStart) -> None:
    if data.program:
        state.programs[data.ladder_id, data.version] = data.program
    if data.options:
        state.options, state.ceilings, state.format = data.options, data.ceilings, data.format
        state.latest_handoffs, state.log_limit = data.latest_handoffs, data.log_limit
        state.earlier_turns, state.given_fields = data.history, data.given_fields
    parent = state.instance if state.stack else None
    inherited = parent.inputs if parent else {"conversation": f"User: {data.inputs['context']}"}
    instance = Instance(
        id=state.next_instance_id,
        program=state.programs[data.ladder_id, data.version],
        depth=data.depth,
        recursion_depth=parent.recursion_depth + 1 if parent and not parent.handing_off else 0,
        inputs=inherited | data.inputs,
        knobs=data.knobs,
        max_loops=data.max_loops,
        entry_step_id=data.entry_step_id,
        passed=data.passed,
    )
    state.stack.append(instance)
    state.instances_started += 1
    state.hops += parent is not None


@_on(ev.PipelineComplete)
def _end_instance(state: RunState, data: ev.PipelineComplete) -> None:
    state.pause = None
    if len(state.stack) > 1:
        state.stack.pop()
    else:
        state.ending = data


@_on(ev.LoopStart)
def _start_loop(state: RunState, data: ev.LoopStart) -> None:
    instance = state.instance
    instance.loop, instance.in_loop = data.loop_index, True
    instance.cursor = (instance.entry_step_id if data.loop_index == 0 else None) or instance.ladder.steps[0].id


@_on(ev.LoopComplete)
def _end_loop(state: RunState, data: ev.LoopComplete) -> None:
    state.instance.in_loop = False


@_on(ev.StepStart)
def _start_step(state: RunState, data: ev.StepStart) -> None:
    instance = state.instance
    step = instance.ladder.steps_by_id[data.step_id]
    visit = Visit(step, instance.depth, data.loop_index, data.visit, data.group_id, previous=instance.last)
    instance.visits[data.loop_index, data.step_id] = data.visit
    if data.group_id:
        instance.visit_of(data.group_id).children.append(visit)
    else:
        instance.open = visit
        state.hops += 1


@_on(ev.StepComplete)
def _end_step(state: RunState, data: ev.StepComplete) -> None:
    instance = state.instance
    visit = instance.visit_of(data.step_id)
    visit.complete = True
    if data.group_id:
        return
    instance.has_paused_here = data.action == "retry" or instance.redirect is not None
    instance.handing_off = data.action == "handoff"
    instance.retried = visit if data.action == "retry" else None
    instance.open = instance.redirect = None
    if data.action != "retry":
        instance.cursor, instance.passed, instance.last = data.next_step_id, data.passed, visit
        instance.effects = ()


@_on(ev.DynamicLoaded)
def _configure(state: RunState, data: ev.DynamicLoaded) -> None:
    state.instance.visit_of(data.step_id).step = data.step


@_on(ev.DynamicRefused)
def _refuse(state: RunState, data: ev.DynamicRefused) -> None:
    state.instance.visit_of(data.step_id).refusal = data.message


@_on(ev.NodesPlanned)
def _plan(state: RunState, data: ev.NodesPlanned) -> None:
    visit = state.instance.visit_of(data.step_id)
    visit.nodes = {number: Node(number) for number in data.node_numbers}
    visit.planned, visit.over_call_limit = True, data.starved
    visit.items, visit.itemized, visit.items_error = data.items, data.itemized, data.error


@_on(ev.NodeStart)
def _start_attempt(state: RunState, data: ev.NodeStart) -> None:
    node = _node(state, data)
    node.status, node.attempts = "streaming", data.attempt
    characters = sum(len(message.content) for message in data.messages)
    node.in_flight = Attempt(data.provider, data.model, data.max_tokens, characters)
    if data.group_id and data.turn == data.attempt == 1:
        node.request_hash = hash(tuple(data.messages))
    state.calls += data.attempt == 1 and data.kind == "model"
    state.tool_calls += data.attempt == 1 and data.kind == "code"
    state.milestones += data.attempt == 1


@_on(ev.Token)
def _stream(state: RunState, data: ev.Token) -> None:
    if attempt := _node(state, data).in_flight:
        attempt.streamed_characters += len(data.text)


def _bill(state: RunState, data: ev.Bill) -> Node:
    for instance in state.stack:
        instance.spend.add(data)
    node = _node(state, data)
    node.in_flight = None
    return node


@_on(ev.TurnComplete)
def _finish_turn(state: RunState, data: ev.TurnComplete) -> None:
    node = _bill(state, data)
    node.turns += (Turn(data, tuple(ToolUse(asked, asked.arguments) for asked in data.tool_calls)),)
    state.tool_calls_asked += len(data.tool_calls)
    node.status, node.turn, node.attempts, node.failed_attempts = "waiting", data.turn + 1, 0, 0


@_on(ev.NodeComplete)
def _finish_node(state: RunState, data: ev.NodeComplete) -> None:
    node = _bill(state, data)
    node.status, node.output, node.ending = "done", data.output, data.ending
    node.turns, node.workspace, node.rejected = (), {}, data.rejected
    if data.rejected:
        _withhold(state, data)
    elif data.kind == "ask":
        _release(state, data)
    if (
        data.reused
        and data.turn == 1
        and (kept := state.instance.kept_node(data.step_id, node.number, node.request_hash))
    ):
        node.slate_edits = kept.slate_edits


def _withhold(state: RunState, rejection: ev.NodeComplete) -> None:
    for origin in rejection.withheld:
        visit = state.stack[origin.depth].results.get((origin.loop_index, origin.step_id))
        if visit and visit.number == origin.visit and origin.node_number in visit.nodes:
            visit.nodes[origin.node_number].withheld_by |= {rejection.step_id}


def _release(state: RunState, answer: ev.NodeComplete) -> None:
    """A step that asks again, as after a timeout, may get another answer about the same output of the exit."""
    instance = state.instance
    if ran := instance.results.get((answer.loop_index, instance.ladder.exit)):
        for node in ran.survivors:
            if instance.visit_of(answer.step_id).step.approve is None or node.output == answer.output:
                node.withheld_by -= {answer.step_id}


@_on(ev.AttemptEnded)
def _end_attempt(state: RunState, data: ev.AttemptEnded) -> None:
    node = _bill(state, data)
    node.status = "waiting"
    node.failed_attempts += data.cause == "provider" and data.retry_reason is None


@_on(ev.NodeFailed)
def _fail_node(state: RunState, data: ev.NodeFailed) -> None:
    node = _node(state, data)
    node.status, node.failure = "failed", data.message
    visit = state.instance.visit_of(data.step_id)
    visit.first_failed = visit.first_failed or node.number
    state.failed_calls += 1


@_on(ev.NodeSkipped)
def _skip_node(state: RunState, data: ev.NodeSkipped) -> None:
    _node(state, data).status = "skipped"


@_on(ev.ToolsLoaded)
def _load_tools(state: RunState, data: ev.ToolsLoaded) -> None:
    state.tools[data.ladder_id, data.version] = data.tools


@_on(ev.ToolCall)
def _start_tool(state: RunState, data: ev.ToolCall) -> None:
    node = _node(state, data)
    use = node.tool_use(data.call_id)
    use.started, use.arguments, use.approved, use.workspace = data, data.arguments, None, node.workspace
    state.tool_calls += data.attempt == 1
    if data.has_effects:
        state.instance.effects += (data,)


@_on(ev.ToolResult)
def _finish_tool(state: RunState, data: ev.ToolResult) -> None:
    node = _node(state, data)
    node.tool_use(data.call_id).result = data
    if data.files:
        kept = {path: content for path, content in node.workspace.items() if path not in data.files}
        node.workspace = kept | {path: file.data for path, file in data.files.items() if file}
    if data.edit:
        node.slate_edits += (data.edit,)


@_on(ev.ToolResultsInherited)
def _inherit_results(state: RunState, data: ev.ToolResultsInherited) -> None:
    state.inherited_results |= data.results
    state.unknown_outcomes.update(data.unknown)


@_on(ev.RequestOpened)
def _open_request(state: RunState, data: ev.RequestOpened) -> None:
    node = _node(state, data)
    node.status, node.requests = "asking", (*node.requests, data)
    state.requests_opened += 1


@_on(ev.RequestAnswered)
def _close_request(state: RunState, data: ev.RequestAnswered) -> None:
    node = _node(state, data)
    request = next(each for each in node.requests if each.request_id == data.request_id)
    node.requests = tuple(each for each in node.requests if each is not request)
    node.status = "asking" if node.requests else "waiting"
    if request.kind == "question":
        node.answer = data
    elif not data.reject and data.text is None:
        use = node.tool_use(request.call_id)
        use.approved, use.arguments = request.reason, use.arguments if data.arguments is None else data.arguments


@_on(ev.ApprovalsWithdrawn)
def _withdraw_approvals(state: RunState, data: ev.ApprovalsWithdrawn) -> None:
    state.is_fork = True
    if state.pause and state.pause.reason == "input":
        state.pause = None
    for member in state.instance.open.members if state.instance.open else ():
        for node in member.nodes.values():
            node.status, node.requests, node.answer = "waiting" if node.requests else node.status, (), None
            for use in node.tool_uses:
                use.approved = None


@_on(ev.CallsEnded)
def _publish_outputs(state: RunState, data: ev.CallsEnded) -> None:
    instance = state.instance
    visit = instance.results[data.loop_index, data.step_id] = instance.visit_of(data.step_id)
    visit.calls_ended = True
    key = (instance.id, data.loop_index, data.step_id)
    state.history.pop(key, None)
    state.history[key] = visit


@_on(ev.GateEvaluated)
def _prune(state: RunState, data: ev.GateEvaluated) -> None:
    visit = state.instance.visit_of(data.step_id)
    visit.judged = True
    for verdict in data.verdicts:
        node = visit.nodes[verdict.node_number]
        node.pruned, node.edited_since_gate = not verdict.passed, False


@_on(ev.TroubleFound)
def _note_trouble(state: RunState, data: ev.TroubleFound) -> None:
    state.instance.visit_of(data.step_id).trouble = data.message
    state.instance.has_paused_here = False


@_on(ev.RecursionComplete)
def _take_childs_answer(state: RunState, data: ev.RecursionComplete) -> None:
    if data.output is not None:
        visit = state.instance.visit_of(data.step_id)
        visit.nodes = {data.node_number: Node(data.node_number, "done", data.output, data.ending)}


@_on(ev.SlateLoaded)
def _load_slates(state: RunState, data: ev.SlateLoaded) -> None:
    state.slates.setdefault(data.ladder_id, {}).update((file.path, file) for file in data.files)
    state.slates_loaded.add((data.ladder_id, data.version))


@_on(ev.SlateWritten)
def _write_slate(state: RunState, data: ev.SlateWritten) -> None:
    if data.applied:
        files, path = state.slates[data.ladder_id], (data.slate, data.folder, data.file)
        content = apply_patch(files[path].content, data.patch or [])
        files[path] = changed(files[path], state.clock, content=content, metatag=data.metatag, value=data.value)


@_on(ev.RunError)
def _note_warning(state: RunState, data: ev.RunError) -> None:
    state.warnings += data.is_warning
    state.reported.add((data.code, data.step_id))


@_on(ev.StepPaused)
def _pause(state: RunState, data: ev.StepPaused) -> None:
    state.pause = data
    if data.reason == "spend":
        state.spend_at_pause = state.spend.priced
    state.instance.has_paused_here = True


@_on(ev.PipelineResumed)
def _resume(state: RunState, data: ev.PipelineResumed) -> None:
    state.pause = None


@_on(ev.EditApplied)
def _edit(state: RunState, data: ev.EditApplied) -> None:
    match edit := data.edit:
        case ev.SlateEdit():
            files, path = state.slates[data.ladder_id], (edit.slate, edit.folder, edit.file)
            files[path] = changed(
                files[path], state.clock, content=edit.content, metatag=edit.metatag, value=edit.value
            )
        case ev.OutputEdit():
            visit = state.instance.results[data.loop_index, edit.step_id]
            node = visit.nodes[edit.node_number]
            node.status, node.output, node.ending, node.edited_since_gate = "done", edit.output, "whole", True
            node.rejected, node.withheld_by = False, frozenset()
            if visit.first_failed == node.number and (open := state.instance.open) and not open.troubled:
                _undo_failure(visit)
        case ev.VerdictEdit():
            node = state.instance.results[data.loop_index, edit.step_id].nodes[edit.node_number]
            node.pruned, node.edited_since_gate = not edit.survives, False
        case ev.PromptEdit():
            state.instructions[data.ladder_id, edit.step_id] = edit.system_prompt


def _undo_failure(visit: Visit) -> None:
    """The nodes that a sequential step skipped after a failure get their turn, if the step is still open."""
    if visit.step.type == "sequential" and not visit.complete:
        visit.first_failed = None
        for node in visit.having("skipped"):
            node.status = "waiting"


@_on(ev.CursorMoved)
def _move(state: RunState, data: ev.CursorMoved) -> None:
    instance = state.instance
    if instance.open:
        instance.redirect = data.step_id
    else:
        instance.cursor, instance.passed = data.step_id, {}


@_on(ev.RunChanged)
def _change(state: RunState, data: ev.RunChanged) -> None:
    state.options, state.ceilings, state.top.max_loops = data.options, data.ceilings, data.max_loops
    for step_id in data.dropped_edits:
        state.instructions.pop((state.top.program.id, step_id), None)
    if data.program:
        state.programs[data.program.id, data.program.version] = data.program
        state.slates_loaded.discard((data.program.id, data.program.version))
        state.tools.pop((data.program.id, data.program.version), None)
    for instance in [instance for instance in state.stack if instance.program is state.top.program]:
        instance.knobs, instance.program = data.knobs, data.program or instance.program


@_on(ev.FormatChanged)
def _change_format(state: RunState, data: ev.FormatChanged) -> None:
    state.format, state.log_limit = data.format, data.log_limit


@_on(ev.Forked)
def _fork(state: RunState, data: ev.Forked) -> None:
    state.spend_at_pause = state.instance.retried = None
    state.is_fork = True
    for instance in state.stack:
        instance.spend = Spend()
