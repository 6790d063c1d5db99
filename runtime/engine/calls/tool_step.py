"""A tool step is a node whose first turn asks for its tool, and whose second gives the result. No model is called."""

from functools import reduce
from typing import cast

from pydantic import JsonValue

from runtime.engine.calls.node_call import NodeCall
from runtime.engine.calls.replies import DryRunReplies
from runtime.engine.steps.prompts import Fields
from runtime.engine.tools.specs import function_name, offered
from runtime.events import Value
from runtime.ladder.wording import quote, shorten
from runtime.providers.port import FunctionCall, JsonObject
from runtime.wire import as_json, read_json


class _NotJsonError(ValueError):
    pass


class ToolStepReplies:
    async def answer(self, call: NodeCall) -> None:
        state, step = call.log.state, call.visit.step
        if state.options.dry_run:
            return await DryRunReplies().answer(call)
        tool = step.tool or ""
        call.start()
        if call.node.turns and (result := call.node.tool_uses[0].result):
            if result.is_error:
                return call.fail(f"The tool {tool} failed: {shorten(result.output, 1000)}")
            return await call.complete_for_free(result.output, finish_reason="stop")
        spec = offered(state, step).get(tool)
        try:
            arguments = _arguments(call.prompt.values, spec.input_schema if spec else {})
        except _NotJsonError as error:
            return call.fail(str(error))
        function = FunctionCall(id="", name=function_name(tool), arguments=as_json(arguments))
        return await call.complete_for_free("", finish_reason="tool_calls", function_calls=[function])


def _arguments(fields: Fields, schema: JsonObject) -> JsonObject:
    arguments: JsonObject = {}
    for name, values in fields:
        wanted = _resolved(_under(_under(schema, "properties"), name), schema)
        if isinstance(values, Value):
            arguments[name] = _argument(name, values.text, wanted)
        else:
            arguments[name] = [
                _argument(name, value.text, _resolved(_under(wanted, "items"), schema)) for value in values
            ]
    return arguments


def _under(schema: JsonValue, key: str) -> JsonValue:
    return schema.get(key) if isinstance(schema, dict) else None


def _resolved(schema: JsonValue, root: JsonObject) -> JsonValue:
    """With a `$ref` followed, as pydantic writes one for a nested model or an enum, optional or not."""
    match schema:
        case {"$ref": str(reference)}:
            return reduce(_under, reference.split("/")[1:], cast(JsonValue, root))
        case {"anyOf": list(choices)}:
            return {"anyOf": [_resolved(choice, root) for choice in choices]}
    return schema


def _argument(name: str, text: str, schema: JsonValue) -> JsonValue:
    if _takes_text(schema):
        return text
    if parsed := read_json(text):
        return parsed.value  # type: ignore[no-any-return]
    raise _NotJsonError(f"The argument {quote(name)} is not a string, so its field must hold JSON, not {quote(text)}.")


def _takes_text(schema: JsonValue) -> bool:
    match schema:
        case {"type": str(name)}:
            return name == "string"
        case {"type": list(names)}:
            return "string" in names
        case {"anyOf": list(choices)} | {"oneOf": list(choices)}:
            return any(map(_takes_text, choices))
        case {"enum": list(values)}:
            return all(isinstance(value, str) for value in values)
        case {"properties": _} | {"items": _}:
            return False
    return True
