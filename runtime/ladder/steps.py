"""A step: some calls with the same prompt, and what happens to their outputs."""

import ast
import warnings
from typing import Annotated, Literal

from pydantic import Field

from runtime.ladder.fields import IngestField, ItemField, MultiIngestField, PromptField, SlateReadField, TextField
from runtime.ladder.gates import Action, Gate, JumpAction, WriteAction
from runtime.ladder.limits import DEFAULT_ROUNDS, MAX_ITEMS, MAX_NODES, MAX_ROUNDS
from runtime.ladder.matching import JsonSchema
from runtime.ladder.part import Name, Part
from runtime.ladder.settings import ModelSettings
from runtime.ladder.sources import Source
from runtime.ladder.tools import PYTHON, CodeExecution, FilesTool, SlateEditTool, SlateReadTool, ToolKey
from runtime.ladder.writes import BaseWrite, SlateWrite
from runtime.wire import omitted_when

StepType = Literal["normal", "sequential", "group", "code", "tool", "ask"]


class KnobCount(Part):
    knob: Name


class OutputCount(Part):
    output_of: Name


class StepCount(Part):
    step_id: Name = Field(description="Run as many nodes as this step ran.")
    pruned: bool = Field(False, description="Run one node for each of its survivors, under the same numbers.")


NodeCount = Annotated[int, Field(ge=1)] | KnobCount | OutputCount | StepCount


class Recursion(Part):
    """Runs the ladder again with this step's output as its input."""

    max_depth: Annotated[int, Field(ge=0)] | KnobCount = Field(description="How deep to go: a number or a knob.")


class Checkpoint(Part):
    heading: str | None = Field(None, description="The title of the section that this step starts.")
    node_heading: str | None = Field(None, description="What to call each node, in front of its number.")


class Example(Part):
    user: str = Field(description="A message to the model.")
    assistant: str = Field(description="The reply that it should learn from.")


class StructuredOutput(Part):
    """Asks for JSON, and has the model repair a reply that does not satisfy the schema."""

    json_schema: JsonSchema = Field(alias="schema", description="The JSON Schema that the output must satisfy.")
    retries: int = Field(1, ge=0, le=5, description="How many times the model may repair its reply.")


class ForEach(Part):
    """Runs one node for each item of a JSON array."""

    source: Source = Field(alias="from", description="Where the array is: input.KEY, a step, a slate file or previous.")
    path: Name | None = Field(None, description="A JMESPath expression that leads to the array.")


class Step(ModelSettings):
    """Model calls that share a prompt."""

    # Once a ladder has been read, `name` is filled in, clones are copied, and `continueIf` has become `gate`.
    id: Name = Field(description="How other steps refer to this one. Unique in the ladder.")
    name: str = Field(description="What the timeline calls the step. Defaults to its id.")
    type: StepType = Field(
        "normal",
        description="normal runs its nodes at once, sequential one by one; a group runs its steps at once; "
        "code runs Python, tool calls one tool and ask asks a person, all with no model.",
    )
    steps: list["Step"] = Field([], description="A group's steps: two or more.")
    nodes: NodeCount | None = Field(None, description="How many calls: a number, a knob, or a count from another step.")
    for_each: ForEach | None = omitted_when(None, description="Run one node for each item of a JSON array.")
    concurrency: int = omitted_when(MAX_NODES, ge=1, le=MAX_ITEMS, description="How many nodes run at once.")
    fields: list[PromptField] = Field([], description='The values that open the prompt, or "clone:STEP".')
    system_prompt: str | None = Field(None, description="The instruction that ends the prompt.")
    examples: list[Example] = omitted_when([], description="Turns to show the model first. It implies chat format.")
    history: bool = omitted_when(False, description="Send the caller's earlier turns too. It implies chat format.")
    output: StructuredOutput | None = omitted_when(None, description="Ask for JSON that satisfies a schema.")
    code: str | None = omitted_when(None, description="A code step's Python. Its last expression is the output.")
    tool: Name | None = omitted_when(
        None, description="A tool step's tool, as server.tool. Its fields are the arguments."
    )
    tools: list[Name] = omitted_when([], description="Tools that the model may call: server.tool, server.* or python.")
    max_rounds: int | None = omitted_when(
        None, ge=1, le=MAX_ROUNDS, description=f"How many replies may ask for tools. The default is {DEFAULT_ROUNDS}."
    )
    confirm: bool = omitted_when(False, description="Have a person confirm each of this step's tool calls.")
    slate_read: SlateReadTool | None = omitted_when(None, description="Let the model ask for a folder's files.")
    slate_edit: SlateEditTool | None = omitted_when(None, description="Let the model edit a folder's files.")
    code_execution: CodeExecution | None = omitted_when(None, description="Let the model run code in a sandbox.")
    files: FilesTool | None = omitted_when(None, description="Let the model read and write the node's workspace.")
    question: Name | None = omitted_when(None, description="What an ask step asks. Its fields are shown with it.")
    approve: Name | None = omitted_when(None, description="The field whose text the person approves, edits or rejects.")
    choices: list[Name] = omitted_when([], max_length=100, description="The answers that the person picks from.")
    assignees: list[Name] = omitted_when([], max_length=100, description="Users who may answer, besides the owner.")
    timeout: Name | None = omitted_when(None, description="When it counts as rejected, such as 90s, 30m, 24h or 7d.")
    on_reject: Action = omitted_when("abort", description="What to do when the person rejects it.")
    gate: Gate | None = Field(None, alias="if", description="Prunes the nodes whose output fails a condition.")
    then: Action | None = Field(None, description="What to do after a step that has no gate.")
    slate_write: SlateWrite | None = Field(None, description="Stores matching JSON from the output in a slate.")
    recursion: Recursion | None = Field(None, description="Runs the ladder again on this step's output.")
    dynamic: bool = Field(False, description="Take the prompt and more from JSON, at run time.")
    source: Source = Field("previous", alias="from", description="Where a dynamic step finds its JSON.")
    from_fallback: Source | None = Field(None, description="Where a dynamic step looks when `from` holds no JSON.")
    on_invalid: Action = Field("abort", description="What to do when a dynamic step's JSON is not a valid step.")
    timeline: Literal["circle", "init"] | None = Field(None, description="Show the step in the timeline and trace.")
    checkpoint: Checkpoint = Field(Checkpoint(), description="Headings for the timeline and trace.")

    @property
    def calls_model(self) -> bool:
        return self.type in ("normal", "sequential")

    @property
    def is_parallel(self) -> bool:
        return self.type in ("normal", "code", "tool")

    @property
    def tool_keys(self) -> list[ToolKey]:
        """Those of LADR's four that it has, in the order in which a reply is tried against them."""
        return [key for key in (self.code_execution, self.slate_read, self.slate_edit, self.files) if key]

    @property
    def tool_names(self) -> list[str]:
        """The names and patterns of the tools that it calls as functions."""
        return [self.tool] if self.tool else self.tools

    @property
    def mcp_tools(self) -> list[str]:
        return [name for name in self.tool_names if name != PYTHON]

    @property
    def rounds(self) -> int:
        """How many of a node's turns may ask for tools; 0 if the step has none."""
        if self.tool_names:
            return 1 if self.tool else self.max_rounds or DEFAULT_ROUNDS
        return next((key.max_rounds for key in self.tool_keys if key.max_rounds), 0)

    @property
    def inputs_read(self) -> list[tuple[Part, str, str]]:
        """The key of each input that this step reads, after the part and the key that name it."""
        held = [
            *self.sources,
            *((field, "from", field.source) for field in self.fields if isinstance(field, TextField)),
        ]
        return [
            (part, key, source.removeprefix("input."))
            for part, key, source in held
            if isinstance(source, str) and source.startswith("input.")
        ]

    @property
    def actions(self) -> list[Action]:
        """Every action that can follow this step."""
        usual = [self.gate.then, self.gate.otherwise] if self.gate else [self.then or "continue"]
        if self.type == "ask":
            return [*usual, self.on_reject]
        return [*usual, self.on_invalid] if self.dynamic else usual

    @property
    def writes(self) -> list[BaseWrite]:
        """Every slate write that this step can make."""
        writes: list[BaseWrite] = [action.write for action in self.actions if isinstance(action, WriteAction)]
        return [self.slate_write, *writes] if self.slate_write else writes

    @property
    def sources(self) -> list[tuple[Part, str, Source]]:
        """Every `Source` in this step, with the part and the key that hold it."""
        held: list[tuple[Part, str, Source | None]] = [
            (field, "fallback", field.fallback)
            for field in self.fields
            if isinstance(field, TextField | IngestField | MultiIngestField | ItemField | SlateReadField)
        ]
        if self.for_each:
            held.append((self.for_each, "from", self.for_each.source))
        for action in self.actions:
            if isinstance(action, WriteAction):
                held.append((action.write, "from", action.write.source))
            elif isinstance(action, JumpAction):
                held += [(passed, "from", passed.source) for passed in action.jump.pass_fields]
        if self.dynamic:
            held += [(self, "from", self.source), (self, "fromFallback", self.from_fallback)]
        return [(part, key, source) for part, key, source in held if source is not None]


def parse_code(code: str) -> list[ast.stmt]:
    """The statements of a code step, or `SyntaxError`. Parsing runs nothing."""
    with warnings.catch_warnings(action="ignore"):  # Python warns of such things as "\\d" in a string.
        return ast.parse(code).body
