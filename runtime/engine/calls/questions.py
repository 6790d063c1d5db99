"""The output of an ask step: a request, and then its answer."""

from datetime import UTC, datetime
from typing import Any

from runtime.engine.calls.node_call import NodeCall
from runtime.engine.ports import Debugger
from runtime.engine.state import RunState, Visit
from runtime.engine.steps.prompts import Fields, labelled_values
from runtime.engine.steps.sources import joined, survivors_of
from runtime.events import NodeOrigin, RequestAnswered, RequestOpened, RunError, Value
from runtime.events.envelope import timestamp
from runtime.events.requests import ShownField
from runtime.ladder import Step
from runtime.ladder.durations import read_duration
from runtime.ladder.wording import quote

NO_REASON = "Rejected, with no reason given."


class AskReplies:
    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger

    async def answer(self, call: NodeCall) -> None:
        step, to_approve = call.visit.step, _to_approve(call.visit.step, call.prompt.values)
        if call.log.state.options.dry_run:
            placeholder = next(iter(step.choices), f"[dry run: an answer to {step.name}]")
            return await call.answer_for_free(to_approve.text if to_approve else placeholder, finish_reason="stop")
        if call.node.answer is None:
            self._ask(call)
        if (answer := call.node.answer) is None:
            return None
        if answer.reject:
            refused = to_approve or _answer_so_far(call.log.state, call.visit)
            origins = refused.origins if refused else []
            withheld = tuple(origin for origin in origins if isinstance(origin, NodeOrigin))
            return await call.reject(answer.reason or NO_REASON, withheld)
        text = to_approve.text if to_approve and answer.text is None else answer.text
        if text is None or (step.choices and text not in step.choices):
            call.start()
            return call.fail(f"The answer {quote(text or '')} does not fit this step's question.")
        return await call.answer_for_free(text, finish_reason="stop")

    def _ask(self, call: NodeCall) -> None:
        log, request = call.log, _request(call)
        place: dict[str, Any] = call.visit.place | {"node_number": call.node.number}
        if given := self._debugger.given_answer(log.state, call.visit):
            answer = given.answer.model_dump(include={"by", "text", "reject", "reason", "timed_out"})
            log.emit(request, RequestAnswered(**place, **answer, request_id=request.request_id, reused=True))
            if given.shown is not None and given.shown != request.fields:
                message = f'Step "{request.step_id}" repeats an answer that was given about other text.'
                log.emit(RunError(**place, message=message, code="answer_reused", non_fatal=True))
        elif self._debugger.can_ask:
            log.emit(request)
        else:
            self._debugger.note_unanswered(call.visit, call.node, request.question or "")


def _to_approve(step: Step, fields: Fields) -> Value | None:
    for name, values in fields:
        if name == step.approve:
            return values if isinstance(values, Value) else joined(values) or Value(text="")
    return None


def _answer_so_far(state: RunState, visit: Visit) -> Value | None:
    """What a question with no text to approve stands in front of: the exit's output in this loop."""
    ran = state.instance.results.get((visit.loop, state.instance.ladder.exit))
    return joined(survivors_of(ran)) if ran and not ran.is_rejected else None


def _request(call: NodeCall) -> RequestOpened:
    step, shown = call.visit.step, list[ShownField]()
    for name, values in call.prompt.values:
        whole = _to_approve(step, [(name, values)]) or values
        shown += [ShownField(name=label, text=value.text) for label, value in labelled_values(name, whole)]
    timeout = read_duration(step.timeout or "")
    return RequestOpened(
        **call.visit.place,
        node_number=call.node.number,
        request_id=call.log.state.next_request_id,
        kind="question",
        question=step.question,
        fields=shown,
        approve=step.approve,
        choices=step.choices,
        assignees=step.assignees,
        expires_at=timestamp(datetime.now(UTC) + timeout) if timeout else None,
    )
