"""Where the language as people write it differs from the models.

A shorthand rewrites a part's mapping in place, or returns the attributes that it has read itself.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from runtime.ladder.fields import MultiIngestField
from runtime.ladder.model import AllowedTargets, Ladder, Trace
from runtime.ladder.part import Part
from runtime.ladder.reading.elements import Element, Mapping, Scalar, Sequence
from runtime.ladder.reading.problems import Report
from runtime.ladder.reading.shapes import Form, shape_of
from runtime.ladder.slates import File
from runtime.ladder.sources import StepRef
from runtime.ladder.steps import ForEach, KnobCount, OutputCount, Recursion, Step, StepCount
from runtime.ladder.wording import quote

if TYPE_CHECKING:
    from runtime.ladder.reading.structure import StructureReader

KEY_ALIASES = {"relik": "slate", "reliks": "slates"} | {
    f"relik{verb}": f"slate{verb}" for verb in ("Read", "Write", "Edit")
}
TOOL_KEYS = ("codeExecution", "files", "slateRead", "slateEdit")
UNSUPPORTED_KEYS = ("indexer", "mailbox", "mail", "schedule", "configEdit", "defaultManifest")
CLONE_PREFIX = "clone:"

EXTRA_KEYS: dict[type[Part], dict[str, str]] = {
    Ladder: {"ladrVersion": "Has no effect."},
    ForEach: {"concurrency": "The same as on the step: how many nodes run at once."},
    Step: {"continueIf": "Go on only if the output is exactly this text."},
    StepRef: {"node": "Short for nodeRef: {node: N}."},
    MultiIngestField: {"skipFirstNode": "Has no effect: what is missing adds nothing."},
    Trace: {"allSteps": "Ignored: `timeline` alone selects steps."},
}
"""Keys that are written but not kept, with their descriptions."""

_TEMPLATE = re.compile(r"\{\{(?:knobs\.(?P<knob>.+)|(?P<step>.+)\.output)\}\}")


def normalize_keys(mapping: Mapping, known: list[str], report: Report) -> None:
    for alias, canonical in KEY_ALIASES.items():
        if alias not in mapping.values or canonical not in known:
            continue
        if not mapping.get(canonical):
            mapping.rename(alias, canonical)
        elif mapping.pop(alias):
            report.error(mapping.keys[alias], f"{quote(alias)} and {quote(canonical)} are the same key. Keep only one.")


def _step(step: Mapping, reader: "StructureReader") -> dict[str, Any]:
    values: dict[str, Any] = {}
    if not step.get("name"):
        values["name"] = step.text("id") or ""
    if nodes := step.get("nodes"):
        values["nodes"] = _node_count(nodes, reader)
    if (step.text("fields") or "").startswith(CLONE_PREFIX):
        values["fields"] = []  # Copied once every step has been read.
    if step.get("continueIf") and step.get("if"):
        reader.report.error(step.keys["continueIf"], '"if" and "continueIf" are both gates. Keep only one.')
    elif step.get("continueIf"):
        step.rename("continueIf", "if")
    if isinstance(text := step.get("if"), Scalar):
        step.values["if"] = _wrap("equals", text)
    for key in ("tools", "assignees"):
        if isinstance(name := step.get(key), Scalar):
            step.values[key] = Sequence(name.location, [name])
    if isinstance(for_each := step.get("forEach"), Scalar):
        step.values["forEach"] = _wrap("from", for_each)
    elif isinstance(for_each, Mapping) and (concurrency := for_each.pop("concurrency")):
        step.put("concurrency", concurrency)
    return values


def _ladder(ladder: Mapping, reader: "StructureReader") -> dict[str, Any]:
    """An input with nothing after its name takes any value."""
    if isinstance(inputs := ladder.get("inputs"), Mapping):
        inputs.values |= {key: Mapping(value.location) for key, value in inputs.values.items() if value.is_absent}
    return {}


def _node_count(element: Element, reader: "StructureReader") -> Any:
    if not isinstance(element, Mapping):
        return _count(element, reader, minimum=1, forms='a number, a knob, "{{STEP.output}}" or {from: {stepId: STEP}}')
    reader.check_keys(element, ["from"])
    source = element.get("from")
    if isinstance(source, Mapping):
        return reader.part(source, StepCount)
    if isinstance(source, Scalar) and source.text:
        return _named_count(source, reader)
    reader.report.error(element.location, '"nodes" needs a source. Write {from: KNOB} or {from: {stepId: STEP}}.')
    return None


def _count(element: Element, reader: "StructureReader", minimum: int, forms: str) -> Any:
    if isinstance(element, Scalar) and element.number is not None:
        return reader.read(element, (Form(int, minimum=minimum),))
    if isinstance(element, Scalar) and element.text:
        return _named_count(element, reader)
    reader.report.error(
        element.location, f"{element.location.subject} must be {forms}, but it is {element.describe()}."
    )
    return None


def _named_count(scalar: Scalar, reader: "StructureReader") -> Any:
    text = scalar.text.strip()
    template = _TEMPLATE.fullmatch("{{" + text[2:-2].strip() + "}}") if text[:2] + text[-2:] == "{{}}" else None
    if template and template["step"]:
        return reader.build(OutputCount, scalar, output_of=template["step"])
    return reader.build(KnobCount, scalar, knob=template["knob"] if template else scalar.text)


def _recursion(recursion: Mapping, reader: "StructureReader") -> dict[str, Any]:
    if not (element := recursion.get("maxDepth")):
        return {}
    if isinstance(element, Mapping) and list(element.values) == ["from"]:
        element = element.values["from"]
    depth = _count(element, reader, minimum=0, forms="a number or a knob")
    if isinstance(depth, OutputCount):
        reader.report.error(element.location, '"maxDepth" cannot come from an output. Use a number or a knob.')
        depth = None
    return {"max_depth": depth}


def _step_ref(reference: Mapping, reader: "StructureReader") -> dict[str, Any]:
    if (node := reference.pop("node")) and reference.get("nodeRef"):
        reader.report.error(node.location, '"node" and "nodeRef" both choose the node. Keep only one.')
    elif node:
        reference.put("nodeRef", _wrap("node", node))
    return {}


def _multi_ingest(field: Mapping, reader: "StructureReader") -> dict[str, Any]:
    if isinstance(source := field.get("from"), Mapping):
        field.values["from"] = Sequence(source.location, [source])
    if skip := field.get("skipFirstNode"):
        reader.read(skip, shape_of(bool))
    return {}


def _file(file: Mapping, reader: "StructureReader") -> dict[str, Any]:
    return {"init": ""} if file.text("init") == "blank" else {}


def _allowed_targets(targets: Mapping, reader: "StructureReader") -> dict[str, Any]:
    for key in ("providers", "models"):
        if isinstance(name := targets.get(key), Scalar):
            targets.values[key] = Sequence(name.location, [name])
    return {}


def _wrap(key: str, value: Element) -> Mapping:
    return Mapping(value.location, {key: value}, {key: value.location})


SHORTHANDS: dict[type[Part], Callable[[Mapping, "StructureReader"], dict[str, Any]]] = {
    Ladder: _ladder,
    Step: _step,
    Recursion: _recursion,
    StepRef: _step_ref,
    MultiIngestField: _multi_ingest,
    File: _file,
    AllowedTargets: _allowed_targets,
}
