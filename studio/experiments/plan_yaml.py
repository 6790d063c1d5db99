"""A plan as the file that `ladder-studio eval` takes."""

from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from runtime.experiments.plan import Plan

_FIRST_KEYS = ("name", "dataset", "ladder", "input")
_UNFOLDED = 2**30


def as_yaml(plan: Plan) -> str:
    written = plan.model_dump(mode="json", exclude_unset=True)
    for part in (written, *written.get("variants", ()), *written.get("scorers", ())):
        for key in [key for key, value in part.items() if value is None]:
            del part[key]
        for knob, value in part.get("knobs", {}).items():
            part["knobs"][knob] = int(value) if value.is_integer() else value
    for key in written.keys() & {"variants", "scorers"}:
        written[key] = list(map(_name_first, written[key]))
    yaml, text = YAML(pure=True), StringIO()
    yaml.width = _UNFOLDED
    yaml.indent(sequence=4, offset=2)
    yaml.dump(_styled(_name_first(written)), text)
    return text.getvalue()


def _name_first(part: dict[str, Any]) -> dict[str, Any]:
    return {key: part[key] for key in _FIRST_KEYS if key in part} | part


def _styled(value: Any) -> Any:
    """Code is written as a block, unless it holds something that only quotes keep exactly."""
    if isinstance(value, dict):
        return {_styled(key): _styled(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_styled, value))
    if not isinstance(value, str) or value.isprintable():
        return value
    fits_a_block = value.replace("\n", "").isprintable() and value.removesuffix("\n") == value.strip() != ""
    return LiteralScalarString(value) if fits_a_block else DoubleQuotedScalarString(value)
