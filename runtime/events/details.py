"""Detail events about steps, slates, and what people did to a run."""

from collections.abc import Iterable
from typing import Literal

from pydantic import JsonValue

from runtime.events.edits import Edit
from runtime.events.envelope import AboutNode, AboutStep, Format, Payload, Trait
from runtime.events.options import NamedOptions, Program
from runtime.events.values import Operation, Patch, SlateFile
from runtime.ladder import Ceilings, Step
from runtime.wire import Wire, as_text, omitted_when


class NodesPlanned(AboutStep):
    type = "nodes_planned"
    traits = Trait.NONE
    public = ()

    node_numbers: list[int]
    starved: bool = False
    """The budget has no call left for them, or too few for their items."""
    items: list[str] | None = omitted_when(None)
    """With `forEach`, each node's item as text."""
    itemized: bool = omitted_when(False)
    """Each node stands for an item: its own, or that of the step whose count it follows."""
    error: str | None = omitted_when(None)
    """Why `forEach` found no items that it could use. It fails the step."""

    def shared_texts(self) -> Iterable[str]:
        return self.items or ()


class NodeSkipped(AboutNode):
    type = "node_skipped"
    traits = Trait.NONE
    public = ()

    reason: str


class CallsEnded(AboutStep):
    """From here on, this visit's outputs are the step's outputs in its loop."""

    type = "calls_ended"
    traits = Trait.NONE
    public = ()


class NodeVerdict(Wire):
    node_number: int
    passed: bool
    reason: str


class GateEvaluated(AboutStep):
    type = "gate_evaluated"
    traits = Trait.MILESTONE
    public = ()

    condition: str
    verdicts: list[NodeVerdict]
    branch: Literal["then", "else"]

    @property
    def size(self) -> int:
        return super().size + sum(len(verdict.reason) for verdict in self.verdicts)


class TroubleFound(AboutStep):
    """This step would have ended the run. Its slate writes are held back until a person has looked."""

    type = "trouble_found"
    traits = Trait.MILESTONE
    public = ()

    message: str


class SlateLoaded(Payload):
    """The run's copy of one ladder's slates, shared by all its instances of that ladder."""

    type = "slate_loaded"
    traits = Trait.MILESTONE
    public = ()

    ladder_id: str
    version: int | None = None
    files: list[SlateFile]

    def shared_texts(self) -> Iterable[str]:
        return (file.content for file in self.files)


class SlateWritten(AboutStep):
    type = "slate_write"
    traits = Trait.NONE
    public = ()

    node_number: int | None = None
    ladder_id: str
    slate: str
    folder: str
    file: str
    metatag: str | None = None
    applied: bool
    reason: str | None = None
    operation: Operation | None = None
    written: str | None = None
    evicted: str | None = None
    patch: Patch | None = None
    """Gives the file's new content."""
    value: JsonValue = None
    """With `metatag`, its new value."""

    @property
    def size(self) -> int:
        patched = sum(len(piece) for piece in self.patch or () if isinstance(piece, str))
        return max(super().size, patched) + (len(as_text(self.value)) if self.metatag else 0)

    def shared_texts(self) -> Iterable[str]:
        value = self.operation and self.operation.value
        return (text for text in (value, self.written) if isinstance(text, str))


class DynamicLoaded(AboutStep):
    type = "dynamic_loaded"
    traits = Trait.NONE
    public = ()

    config: JsonValue
    step: Step

    @property
    def size(self) -> int:
        return len(self.model_dump_json())


class DynamicRefused(AboutStep):
    type = "dynamic_refused"
    traits = Trait.NONE
    public = ()

    message: str


class Intervention(Payload):
    """Something done to the run from outside, which a replay repeats at the same place."""

    recorded_seq: int | None = omitted_when(None)
    """In a replay, the event that this one repeats."""


class EditApplied(Intervention):
    type = "edit_applied"
    traits = Trait.MILESTONE
    public = ()

    loop_index: int
    visit: int | None = None
    ladder_id: str
    edit: Edit
    replaced: JsonValue
    by: str | None = None


class CursorMoved(Intervention):
    """The run was resumed at another step."""

    type = "cursor_moved"
    traits = Trait.OUTLINE
    public = ()

    loop_index: int
    step_id: str
    visit: int


class RunChanged(Intervention):
    """A fork's changes, for every instance of the run's own ladder."""

    type = "run_changed"
    traits = Trait.OUTLINE
    public = ()

    options: NamedOptions
    knobs: dict[str, int | float]
    max_loops: int
    ceilings: Ceilings
    program: Program | None = None
    dropped_edits: tuple[str, ...] = omitted_when(())
    """The steps whose instruction was edited by hand and is changed in `program`, which wins."""


class FormatChanged(Intervention):
    """A run that an earlier version began follows the rules of this format from here on."""

    type = "format_changed"
    traits = Trait.OUTLINE
    public = ()

    format: Format
    log_limit: int


class Forked(Payload):
    """Every event before this one is inherited: its calls are not this run's spend."""

    type = "forked"
    traits = Trait.NONE
    public = ()

    parent_run_id: str
    at: int
    inherited_calls: int
    by: str | None = None
    traceparent: str | None = omitted_when(None)
    """The span of the request that made the fork. The one in `pipeline_start` is its parent's."""
