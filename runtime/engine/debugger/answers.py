"""A person's answer to a request. The last one resumes the run."""

from typing import Any

from runtime.engine.debugger.edits import MAX_TEXT_BYTES
from runtime.engine.starting import RefusedError
from runtime.engine.state import RunState
from runtime.engine.state.log import Log
from runtime.engine.tools.specs import argument_error
from runtime.engine.tools.tool_calls import ToolEvents
from runtime.events import Answer, PipelineResumed, RequestAnswered, RequestOpened, ToolOutcome
from runtime.events.envelope import NODE_KEYS
from runtime.ladder.wording import quoted_list

TIMED_OUT = "Timed out"


def answer_request(log: Log, answer: Answer, by: str | None = None) -> None:
    """Raises `RefusedError` before emitting anything, if the answer does not fit the request."""
    request = _open_request(log.state, answer.request_id)
    _check(answer)
    if request.kind == "tool":
        _check_for_tool(request, answer)
    else:
        _check_for_question(request, answer)
    log.emit(RequestAnswered(**_place(request), **dict(answer), by=by))
    if request.kind == "tool":
        _give_result(log, request, answer, by or "a person")
    _resume_after_the_last(log, by)


def time_out(log: Log, request_id: str) -> None:
    place = _place(_open_request(log.state, request_id))
    log.emit(RequestAnswered(**place, request_id=request_id, reject=True, reason=TIMED_OUT, timed_out=True))
    _resume_after_the_last(log, None)


def _open_request(state: RunState, request_id: str) -> RequestOpened:
    request = next((each for each in state.requests if each.request_id == request_id), None)
    if request is None or state.pause is None:
        raise RefusedError("The run is not waiting for an answer to that request.")
    return request


def _place(request: RequestOpened) -> dict[str, Any]:
    return request.model_dump(include=set(NODE_KEYS))


def _resume_after_the_last(log: Log, by: str | None) -> None:
    if (pause := log.state.pause) and not log.state.requests:
        here = {"loop_index": pause.loop_index, "step_id": pause.step_id, "visit": pause.visit}
        log.emit(PipelineResumed(**here, reason="resumed", by=by))


def _check_for_question(request: RequestOpened, answer: Answer) -> None:
    if answer.arguments is not None or answer.run_again:
        raise RefusedError("This request is a question, not a tool call. Answer it with `text`, or `reject` it.")
    if answer.reject or (request.approve and answer.text is None):
        return
    if request.choices and answer.text not in request.choices:
        raise RefusedError(f"The answer's `text` must be one of the choices: {quoted_list(request.choices)}.")
    if not (answer.text or "").strip():
        raise RefusedError("The answer is empty. Write one, or reject the request.")


def _check(answer: Answer) -> None:
    if (answer.text is not None) + (answer.arguments is not None or answer.run_again) + answer.reject > 1:
        raise RefusedError("Give only one of `text`, `arguments` and `reject`. `runAgain` goes only with `arguments`.")
    if answer.reason and not answer.reject:
        raise RefusedError("A `reason` goes with `reject: true`.")
    if len(answer.model_dump_json().encode()) > MAX_TEXT_BYTES:
        raise RefusedError("An answer may hold at most 4 MB of text.")


def _check_for_tool(request: RequestOpened, answer: Answer) -> None:
    if request.reason == "outcome_unknown" and not (answer.text is not None or answer.reject or answer.run_again):
        raise RefusedError(
            "This call may already have had its effect. Find out, and then give its result as `text`, "
            "`reject` it, or send `runAgain: true`."
        )
    if answer.run_again and request.reason != "outcome_unknown":
        raise RefusedError("This call has not run yet, so it cannot run again. Approve it with only its `requestId`.")
    if answer.arguments is not None and (error := argument_error(request.input_schema, answer.arguments)):
        raise RefusedError(error)


def _give_result(log: Log, request: RequestOpened, answer: Answer, by: str) -> None:
    visit = log.state.instance.visit_of(request.step_id)
    use = (node := visit.nodes[request.node_number]).tool_use(request.call_id)
    events = ToolEvents(log, visit, node, use)
    if answer.text is not None:
        events.finish(ToolOutcome(arguments=use.arguments, output=answer.text, not_run=True, by=by))
    elif answer.reject:
        fate = "It may or may not have had its effect." if use.started else "It was not run."
        reason = f" Their reason: {answer.reason}" if answer.reason else ""
        events.refuse(f"A person rejected this call. {fate}{reason}", by)
