"""What the routes of Save to ladder take and give."""

from pydantic import Field

from runtime.ladder.editing.steps import StepChanges
from runtime.wire import StrictWire, Wire
from studio.diffs.lines import Line
from studio.runs.schemas import Seq


class StepEditRequest(StrictWire):
    at: Seq = Field(description="The seq of an event, which tells the ladder and version that the step belongs to.")
    step_id: str
    changes: StepChanges


class SaveStepRequest(StepEditRequest):
    base: Seq = Field(description="The version that the preview was based on.")


class StepEditPreview(Wire):
    ladder_id: str
    url: str
    step_name: str
    ran_version: int
    base: int = Field(description="The latest version, to which the change applies.")
    keys: list[str] = Field(description="The keys that the save changes.")
    diff: list[Line]
    step_changed: bool = Field(description="Whether the ladder has changed this step since the run.")
    overwrites: list[str] = Field(description="The keys whose later change this save would replace.")
    notices: list[str]


class SavedStep(Wire):
    ladder_id: str
    version: int
    url: str
