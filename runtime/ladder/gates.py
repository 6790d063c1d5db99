"""A gate prunes a step's nodes, and its action says where the run goes next."""

from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from runtime.ladder.conditions import CONDITIONS, Condition, Test, Verdict
from runtime.ladder.outputs import Output
from runtime.ladder.part import Name, Part
from runtime.ladder.sources import Source
from runtime.ladder.wording import shorten
from runtime.ladder.writes import Write

_CONDITION_KEYS = {*CONDITIONS, "path", "extract"}


class PassField(Part):
    to: Name = Field(description="The name of a field of the target step.")
    source: Source = Field(alias="from", description="The value it takes for this one execution.")


class Jump(Part):
    step_id: Name | None = Field(None, description="The step to go to.")
    ladder_id: Name | None = Field(
        None, description="Hand off to this ladder: local/name or @author/name, and @vN or @label."
    )
    pass_fields: list[PassField] = Field([], description="Values for fields of the target step.")


class WriteAction(Part):
    write: Write = Field(description="Write to a slate, then continue.")


class JumpAction(Part):
    jump: Jump = Field(description="Go to another step or ladder.")


Action = Literal["continue", "abort"] | WriteAction | JumpAction


class Gate(Part):
    """One condition, with what to do when some node passes it and when none does."""

    condition: Condition
    then: Action = Field("continue", description="What to do when at least one node survives.")
    otherwise: Action = Field("abort", alias="else", description="What to do when no node survives.")

    # In JSON, as in the language, the condition's key sits beside `then` and `else`.
    @model_validator(mode="before")
    @classmethod
    def _gather_condition(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        condition = {key: value for key, value in data.items() if key in _CONDITION_KEYS}
        return {"condition": condition} | {key: value for key, value in data.items() if key not in _CONDITION_KEYS}

    @model_serializer(mode="wrap")
    def _spread_condition(self, serialize: SerializerFunctionWrapHandler) -> Any:
        data = serialize(self)
        return data.pop("condition") | data

    @property
    def test(self) -> Test:
        return Test(self.condition)

    def judge(self, output: str, *, json_by_type: bool = True) -> Verdict:
        """Test one node's output, which this trims."""
        tested = Output(output.strip(), json_by_type=json_by_type)
        passed = bool(self.test.holds(tested))
        observed = shorten(self.test.observe(tested), 500)
        return Verdict(passed=passed, reason=f"expected {self.describe()}, {'and' if passed else 'but'} {observed}")

    def describe(self) -> str:
        """Describe a passing output, without quoting any real one: "a whole number from 4 to 5"."""
        return shorten(self.test.describe(), 400)

    @property
    def expects_score(self) -> bool:
        """Whether the gate tests a number, `equals` or `in`. Such an output is a score, not an answer."""
        return self.test.expects_score
