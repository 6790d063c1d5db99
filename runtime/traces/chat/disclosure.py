"""What a chat client may learn of an event. Applications pass their streams on to people who do not own the ladder."""

from functools import cache
from typing import Any

from runtime import events as ev
from runtime.engine.flow.children import pending_handoff
from runtime.engine.state import RunState
from runtime.events.envelope import event_json

_SEE_STUDIO = "The run's page in the studio says why."
_ECHO_LENGTH = 16


class Disclosure:
    """Give it every event that is to be judged, before the state has taken it."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._secrets: dict[tuple[str, int], list[str]] = {}
        """For each call in flight, its prompt and any hidden tokens."""
        self._rewordings: dict[str, str] = {}
        """The messages of failed calls that must not be shown, and what to say instead."""
        self.error: str | None = None
        """Why the run ended early, in words that are safe to show."""
        self.withholds_output = False
        """A ceiling has made a tool's result the run's output, which the ladder's author did not."""

    def public_json(self, event: ev.Event, *, hidden: bool) -> str | None:
        """The event with only its allowed fields, or None if it is not shown. `hidden` is for a hidden step's reply."""
        data = self._reworded(event, hidden)
        if data.public and not hidden:
            json = data.model_dump_json(include=_included(data.public))
            return event_json(event.seq, event.run_id, event.instance_id, event.type, event.at, json)
        return None

    def _reworded(self, event: ev.Event, hidden: bool) -> ev.Payload:
        match data := event.data:
            case ev.Token():
                if hidden:
                    self._secrets[data.step_id, data.node_number].append(data.text)
            case ev.NodeStart():
                self._secrets[data.step_id, data.node_number] = [data.call.prompt]
            case ev.NodeComplete():
                del self._secrets[data.step_id, data.node_number]
            case ev.AttemptEnded(ending="refused") if hidden:  # The message quotes what the model said.
                self._rewordings[data.message] = f"The model refused to answer. {_SEE_STUDIO}"
            case ev.NodeFailed():
                step = self._state.instance.visit_of(data.step_id).step
                if step.rounds:  # A tool's error is a result, and a provider's may quote a call.
                    what = "Its tool call failed." if step.tool else "Its model call failed."
                    self._rewordings.setdefault(data.message, f"{what} {_SEE_STUDIO}")
                if self._may_quote(data):
                    self._rewordings.setdefault(data.message, f"It gave no valid output. {_SEE_STUDIO}")
                if _echoes(data.message, "".join(self._secrets.pop((data.step_id, data.node_number), ()))):
                    self._rewordings.setdefault(data.message, f"The provider refused the call. {_SEE_STUDIO}")
                return data.model_copy(update={"message": self._rewordings.get(data.message, data.message)})
            case ev.RunError():
                message = self._message(data)
                self.withholds_output |= self._is_inner_tool_step(data.output_step_id)
                self.error = self.error if data.non_fatal else message
                return data.model_copy(update={"message": message})
            case ev.PipelineComplete():
                output = data.output if event.ends_run and not self.withholds_output else None
                return data.model_copy(update={"output": output, "error": data.error and self.error})
        return data

    def _is_inner_tool_step(self, step_id: str | None) -> bool:
        ladders = (program.ladder for program in self._state.programs.values())
        steps = (ladder.steps_by_id.get(step_id) for ladder in ladders if step_id and step_id != ladder.exit)
        return any(step and step.tool for step in steps)

    def _may_quote(self, failed: ev.NodeFailed) -> bool:
        """An exception or a schema's violation can quote a field or a reply, however short."""
        visit = self._state.instance.visit_of(failed.step_id)
        return visit.kind == "code" or visit.nodes[failed.node_number].turn > failed.turn

    def _message(self, error: ev.RunError) -> str:
        step = self._state.instance.ladder.steps_by_id.get(error.step_id or "")
        # Another step wrote a dynamic step's gate and fields, so to name them is to quote it.
        quotes = step is not None and step.dynamic
        match error.code:
            case "dynamic":
                return f'Dynamic step "{error.step_id}" was given no valid configuration. {_SEE_STUDIO}'
            case "slate":
                return f'A slate refused a write by step "{error.step_id}". {_SEE_STUDIO}'
            case "tools":  # The full message may list the operator's servers.
                return f"A tool that the ladder needs is not available. {_SEE_STUDIO}"
            case "handoff":  # The full message may list the author's other ladders.
                _, jump = pending_handoff(self._state)
                return f'Step "{error.step_id}" cannot hand off to {jump.ladder_id}. {_SEE_STUDIO}'
            case "gate" if quotes:
                return f'Step "{error.step_id}" aborted the run. {_SEE_STUDIO}'
            case "calls_failed" | "items_failed" if quotes:
                return f'Some calls of step "{error.step_id}" failed. {_SEE_STUDIO}'
            case "failed" if quotes:
                return f'Step "{error.step_id}" failed. {_SEE_STUDIO}'
        if quoted := max((message for message in self._rewordings if message in error.message), key=len, default=""):
            return error.message.replace(quoted, self._rewordings[quoted])
        return error.message


@cache
def _included(names: tuple[str, ...]) -> dict[str, Any]:
    """In pydantic's form. `jump.step_id` names a field of a field."""
    included: dict[str, Any] = {}
    for outer, _, inner in (name.partition(".") for name in names):
        included[outer] = included.get(outer, set()) | {inner} if inner else True
    return included


def _echoes(message: str, secret: str) -> bool:
    """Some providers quote the request or reply that they refuse. A quote may be spaced differently."""
    message, secret = " ".join(message.split()), " ".join(secret.split())
    starts = range(0, len(message) - _ECHO_LENGTH + 1, _ECHO_LENGTH // 4)
    return any(message[start : start + _ECHO_LENGTH] in secret for start in starts)
