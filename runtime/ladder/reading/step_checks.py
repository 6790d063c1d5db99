"""Checks that a step is valid in its position, and that everything it refers to exists."""

from dataclasses import dataclass

from runtime.ladder.fields import IngestField, KnobInfoField, MultiIngestField, PromptField, SlateReadField, TextField
from runtime.ladder.gates import Jump, JumpAction
from runtime.ladder.ids import LadderId
from runtime.ladder.model import Ladder
from runtime.ladder.part import Part
from runtime.ladder.reading.ask_checks import check_ask
from runtime.ladder.reading.defaults import clone_target
from runtime.ladder.reading.elements import Location, Mapping
from runtime.ladder.reading.problems import Report
from runtime.ladder.reading.shapes import keys_of
from runtime.ladder.reading.slate_checks import check_slate_read, check_slate_write
from runtime.ladder.reading.tool_checks import check_tools
from runtime.ladder.reading.work_checks import check_work
from runtime.ladder.settings import ModelSettings
from runtime.ladder.sources import SlateRef, Source, StepRef
from runtime.ladder.steps import KnobCount, OutputCount, Step, StepCount
from runtime.ladder.wording import quote, quoted_list

_GROUP_KEYS = ("id", "name", "type", "steps", "timeline", "checkpoint", *keys_of(ModelSettings))
_DYNAMIC_KEYS = ("from", "fromFallback", "onInvalid")


@dataclass(frozen=True)
class StepChecks:
    ladder: Ladder
    step: Step
    report: Report

    def run(self) -> None:
        if self.step.type == "group":
            self._check_group()
        self._check_keys()
        self._check_role()
        self._check_counts()
        check_work(self.step, self.ladder, self.report)
        check_tools(self.step, self.ladder, self.report)
        check_ask(self.step, self.report)
        if self.step.for_each and isinstance(source := self.step.for_each.source, StepRef):
            self._check_order(source, '"forEach"', 'read an earlier loop with "loopRef"')
        for field in self.step.fields:
            self._check_field(field)
        for holder, key, source in self.step.sources:
            self._check_source(source, self.report.location(holder, key))
        for write in self.step.writes:
            check_slate_write(write, self.ladder, self.report)
        for action in self.step.actions:
            if isinstance(action, JumpAction):
                self._check_jump(action.jump)
        if self.step.dynamic and isinstance(self.step.source, StepRef) and self.step.from_fallback is None:
            self._check_order(self.step.source, "it", 'add a "fromFallback"')

    def _error(self, part: Part, key: str, message: str) -> None:
        self.report.error(self.report.location(part, key), message)

    def _check_group(self) -> None:
        if len(self.step.steps) < 2:
            self._error(self.step, "steps", 'a group needs two or more "steps". Add some, or make it a normal step.')
        written = self.report.origin(self.step)
        for key in written.values if isinstance(written, Mapping) else ():
            if key not in _GROUP_KEYS and self.report.written(self.step, key):
                self._error(self.step, key, f"a group makes no call of its own. Move {quote(key)} to one of its steps.")
        for child in self.step.steps:
            if child.type == "group":
                self._error(child, "type", f"groups do not nest. Move its steps up into {quote(self.step.id)}.")

    def _check_keys(self) -> None:
        step = self.step
        if step.steps and step.type != "group":
            self._error(step, "steps", 'only a group has "steps". Add "type: group", or move them to the top level.')
        if step.gate and step.then:
            self._error(step, "then", 'a step with a gate has no "then" of its own. Move it inside "if".')
        for key in _DYNAMIC_KEYS:
            if not step.dynamic and self.report.written(step, key):
                message = f'{quote(key)} has no effect on this step. Remove it, or add "dynamic: true".'
                self.report.warn(self.report.location(step, key), message)

    def _check_role(self) -> None:
        step, is_exit = self.step, self.step.id == self.ladder.exit
        if is_exit and step.is_parallel and step.for_each:
            self._error(step, "forEach", "the exit step gives one answer. Add a step after it that joins the outputs.")
        elif is_exit and step.is_parallel and step.nodes not in (None, 1):
            other = '"type: sequential" to take its last node' if step.calls_model else "a step that joins the outputs"
            self._error(step, "nodes", f'the exit step gives one answer. Remove "nodes", or add {other}.')
        if step.timeline == "init" and step.nodes is not None:
            self._error(step, "nodes", 'the init step has no "nodes". Remove them, or use "timeline: circle".')
        if step.timeline == "init" and is_exit:
            self._error(step, "timeline", 'the exit step cannot be the init step. Use "timeline: circle".')
        if step.recursion and (group := self.ladder.group_of(step.id)):
            message = f'a step in a group cannot have "recursion". Move it out of {quote(group.id)}.'
            self._error(step, "recursion", message)

    def _check_counts(self) -> None:
        match nodes := self.step.nodes:
            case KnobCount():
                self._check_knob(nodes.knob, self.report.location(nodes), '"nodes"', expected_type="nodes")
            case OutputCount(output_of=step_id) | StepCount(step_id=step_id):
                location = self.report.location(nodes, "stepId")
                if self._find_step(step_id, location, '"nodes" reads') and (reason := self._why_unavailable(step_id)):
                    message = f'"nodes" reads {quote(step_id)}, {reason}. Take the count from an earlier step.'
                    self.report.error(location, message)
        if self.step.recursion and isinstance(depth := self.step.recursion.max_depth, KnobCount):
            self._check_knob(depth.knob, self.report.location(depth), '"maxDepth"', expected_type="recursion")

    def _check_knob(self, key: str, location: Location, reader: str, expected_type: str | None = None) -> None:
        knob = self.ladder.knobs.get(key)
        if key and not knob:
            hint = self.report.suggest(key, self.ladder.knobs) or ' Declare it under "knobs".'
            self.report.error(location, f"{reader} names {quote(key)}, which is not a knob.{hint}")
        elif knob and expected_type and knob.type not in (expected_type, ""):
            message = f'{reader} names {quote(key)}, a {knob.type} knob. Give the knob "type: {expected_type}".'
            self.report.warn(location, message)

    def _check_field(self, field: PromptField) -> None:
        reader = f"field {quote(field.name)}"
        match field:
            case TextField(source=source) if source and not (source.startswith("input.") and source != "input."):
                message = f'{reader} reads {quote(source)}, which is not an input. Use "input.context" or "input.KEY".'
                self._error(field, "from", message)
            case KnobInfoField():
                self._check_knob(field.source, self.report.location(field, "from"), reader)
            case SlateReadField():
                check_slate_read(field.source, self.ladder, self.report)
            case IngestField():
                self._check_step_ref(field.source, reader, is_optional=field.fallback is not None)
                self._check_single(field.source, reader)
                if field.fallback is None:
                    self._check_order(field.source, reader, 'add a "fallback"')
            case MultiIngestField():
                for reference in field.source:
                    self._check_step_ref(reference, reader)
                    self._check_order(reference, reader, 'read an earlier loop with "loopRef"')

    def _check_source(self, source: Source, location: Location) -> None:
        if isinstance(source, StepRef):
            self._check_step_ref(source, location.subject)
            self._check_single(source, location.subject)
        elif isinstance(source, SlateRef):
            check_slate_read(source, self.ladder, self.report)
            if source.file is None:
                self.report.error(location, f'{location.subject} reads a slate, so it needs one "file". Add it.')

    def _check_step_ref(self, reference: StepRef, reader: str, is_optional: bool = False) -> None:
        location = self.report.location(reference, "stepId")
        target = self._find_step(reference.step_id, location, f"{reader} reads")
        if target and target.type == "group":
            children = quoted_list(child.id for child in target.steps)
            message = f"{reader} reads the group {quote(target.id)}, which has no output of its own. Read {children}."
            (self.report.warn if is_optional else self.report.error)(location, message)
        location = self.report.location(reference, "survivorsOf")
        if judge := self._find_step(reference.survivors_of or "", location, '"survivorsOf" names'):
            reason = self._why_unavailable(judge.id)
            if reason and (judge.type == "group" or (reference.loop_ref == "current" and not is_optional)):
                self.report.error(location, f'"survivorsOf" names {quote(judge.id)}, {reason}. Name an earlier step.')

    def _check_single(self, reference: StepRef, reader: str) -> None:
        for key, value in (("loopRef", reference.loop_ref), ("nodeRef", reference.node_ref)):
            if value == "accumulate":
                message = f'{reader} takes one text, but "{key}: accumulate" gives many. Use a multi_ingest field.'
                self._error(reference, key, message)

    def _check_order(self, reference: StepRef, reader: str, other_hint: str) -> None:
        target = self.ladder.steps_by_id.get(reference.step_id)
        if not target or target.type == "group" or reference.loop_ref != "current":
            return
        if target.id == self.step.id and self.step.type == "sequential":
            return
        if reason := self._why_unavailable(target.id):
            message = f"{reader} reads {quote(target.id)}, {reason}. Read an earlier step, or {other_hint}."
            if clone_target(self.step, self.report):
                self._error(self.step, "fields", message)
            else:
                self._error(reference, "stepId", message)

    def _why_unavailable(self, step_id: str) -> str | None:
        """Why a step has no output yet when this one starts."""
        positions = self.ladder.positions
        if self.ladder.steps_by_id[step_id].type == "group":
            return "which is a group and has no nodes of its own"
        if step_id == self.step.id:
            return "which is this step itself"
        # A step that lacks an id, or is nested too deep, has no certain position.
        if not self.step.id or self.step.id not in positions or positions[step_id] < positions[self.step.id]:
            return None
        if positions[step_id] == positions[self.step.id]:
            return "which runs at the same time, in the same group"
        return "which is declared later"

    def _check_jump(self, jump: Jump) -> None:
        if jump.ladder_id:
            try:
                LadderId.parse(jump.ladder_id)
            except ValueError as error:
                self._error(jump, "ladderId", str(error))
        elif not jump.step_id:
            self._error(jump, "", 'a jump needs somewhere to go. Add "stepId" or "ladderId".')
        elif target := self._find_step(jump.step_id, self.report.location(jump, "stepId"), "it jumps to"):
            if group := self.ladder.group_of(target.id):
                message = f"it jumps to {quote(target.id)}, which is inside a group. Jump to {quote(group.id)}."
                self._error(jump, "stepId", message)
            self._check_passed_fields(jump, target)

    def _check_passed_fields(self, jump: Jump, target: Step) -> None:
        receivers = (target, *target.steps)
        if not jump.pass_fields or any(receiver.dynamic for receiver in receivers):
            return
        names = {field.name: None for receiver in receivers for field in receiver.fields}
        for passed in jump.pass_fields:
            if passed.to and passed.to not in names:
                hint = self.report.suggest(passed.to, names) or " Declare the field on that step."
                message = f"it passes {quote(passed.to)}, which is not a field of {quote(target.id)}.{hint}"
                self._error(passed, "to", message)

    def _find_step(self, step_id: str, location: Location, lead: str) -> Step | None:
        if not step_id:
            return None
        if step_id not in self.ladder.steps_by_id:
            hint = self.report.suggest(step_id, self.ladder.steps_by_id)
            self.report.error(location, f"{lead} {quote(step_id)}, which is not a step.{hint}")
        return self.ladder.steps_by_id.get(step_id)
