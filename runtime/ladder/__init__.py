"""The ladder language: its parts, and the reader that turns source text into them."""

from runtime.ladder.conditions import Condition, Verdict
from runtime.ladder.fields import (
    IngestField,
    ItemField,
    KnobInfoField,
    ManifestField,
    MultiIngestField,
    NodeInfoField,
    PromptField,
    SlateReadField,
    TextField,
)
from runtime.ladder.gates import Action, Jump, JumpAction, WriteAction
from runtime.ladder.ids import NAME_PATTERN, LadderId
from runtime.ladder.knobs import Knob
from runtime.ladder.limits import MAX_LOOPS, MAX_NODES, MAX_SOURCE_BYTES, MAXIMA, Ceilings
from runtime.ladder.model import Ladder, Trace
from runtime.ladder.outputs import Found, find_json, whole_integer
from runtime.ladder.reading.dynamic import read_dynamic_step
from runtime.ladder.reading.editor_schema import ladder_schema
from runtime.ladder.reading.problems import InvalidLadder, Problem
from runtime.ladder.reading.reader import Reading, load_ladder, read_ladder
from runtime.ladder.slates import File, Folder, Metatag, Slate
from runtime.ladder.sources import NodeNumber, SlateRef, Source, StepRef
from runtime.ladder.steps import KnobCount, OutputCount, Recursion, Step, StepCount
from runtime.ladder.wording import suggest
from runtime.ladder.writes import SlateWrite, Write, WritePolicy

__all__ = [
    "MAXIMA",
    "MAX_LOOPS",
    "MAX_NODES",
    "MAX_SOURCE_BYTES",
    "NAME_PATTERN",
    "Action",
    "Ceilings",
    "Condition",
    "File",
    "Folder",
    "Found",
    "IngestField",
    "InvalidLadder",
    "ItemField",
    "Jump",
    "JumpAction",
    "Knob",
    "KnobCount",
    "KnobInfoField",
    "Ladder",
    "LadderId",
    "ManifestField",
    "Metatag",
    "MultiIngestField",
    "NodeInfoField",
    "NodeNumber",
    "OutputCount",
    "Problem",
    "PromptField",
    "Reading",
    "Recursion",
    "Slate",
    "SlateReadField",
    "SlateRef",
    "SlateWrite",
    "Source",
    "Step",
    "StepCount",
    "StepRef",
    "TextField",
    "Trace",
    "Verdict",
    "Write",
    "WriteAction",
    "WritePolicy",
    "find_json",
    "ladder_schema",
    "load_ladder",
    "read_dynamic_step",
    "read_ladder",
    "suggest",
    "whole_integer",
]
