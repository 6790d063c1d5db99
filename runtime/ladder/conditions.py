"""What a gate can ask of an output. To add a condition, write its class and name it in `Condition`."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import get_args

from pydantic import Field

from runtime.ladder.matching import (
    JsonSchema,
    json_effort,
    pattern_error,
    pattern_found,
    pattern_size,
    schema_violation,
)
from runtime.ladder.outputs import Output, bare_text, whole_integer, whole_number, written_number
from runtime.ladder.part import Part
from runtime.ladder.selectors import Selector
from runtime.ladder.wording import format_number, quote, quoted_list, shorten
from runtime.wire import as_text

_TOLERANCE = 1e-9


class Verdict(Part):
    passed: bool
    reason: str


class BaseCondition(Selector):
    """A condition adds one field, whose key is its name in the language. A `Test` applies it."""

    @abstractmethod
    def describe(self) -> str:
        """Describe a passing output, in words that can follow "expected"."""

    @abstractmethod
    def holds(self, output: Output) -> bool | None:
        """None when it depends on a selection that found nothing. That does not pass, and nor does its `not`."""

    def observe(self, output: Output) -> str:
        """Describe the actual output, whether it passes or fails."""
        return f"the output is {quote(output.text)}" if output.text else "the output is empty"

    def effort(self, characters: int) -> float:
        """About how many microseconds an output of that length can take at worst."""
        return 5 + characters / 100

    def find_error(self) -> str | None:
        """Why the condition itself is invalid, or None if it is valid."""
        return None

    @property
    def expects_number(self) -> bool:
        return False

    @property
    def expects_score(self) -> bool:
        return self.expects_number


@dataclass(frozen=True, slots=True)
class Test:
    """A condition, applied to the part of an output that its `path` and `extract` select."""

    condition: BaseCondition

    def describe(self) -> str:
        condition = self.condition
        return (
            f"{condition.describe()} at {condition.describe_selector()}" if condition.selects else condition.describe()
        )

    def holds(self, output: Output) -> bool | None:
        return None if (part := self._part_of(output)) is None else self.condition.holds(part)

    def observe(self, output: Output) -> str:
        if (part := self._part_of(output)) is None:
            return f"that selects nothing in {quote(output.text)}"
        observed = self.condition.observe(part)
        return observed if part is output else observed.replace("the output", "the selection", 1)

    def effort(self, characters: int) -> float:
        return self.condition.effort(characters) + 2 * self.condition.selection_effort(characters)

    @property
    def expects_number(self) -> bool:
        return self.condition.expects_number and not self.condition.selects

    @property
    def expects_score(self) -> bool:
        return self.condition.expects_score and not self.condition.selects

    def _part_of(self, output: Output) -> Output | None:
        if not self.condition.selects:
            return output
        text = self.condition.select(output)
        return None if text is None else Output(text.strip())


class Equals(BaseCondition):
    equals: str = Field(description="Passes when the output is exactly this text. Case matters.")

    def describe(self) -> str:
        return f"exactly {quote(self.equals)}"

    def holds(self, output: Output) -> bool:
        return output.text == self.equals

    @property
    def expects_score(self) -> bool:
        return True


class In(BaseCondition):
    choices: list[str] = Field(alias="in", min_length=1, description="Passes when the output is one of these texts.")

    def describe(self) -> str:
        return f"one of {quoted_list(self.choices)}"

    def holds(self, output: Output) -> bool:
        return output.text in self.choices

    @property
    def expects_score(self) -> bool:
        return True


class Contains(BaseCondition):
    contains: str = Field(description="Passes when this text is somewhere in the output. Case matters.")

    def describe(self) -> str:
        return f"text that contains {quote(self.contains)}"

    def holds(self, output: Output) -> bool:
        return self.contains in output.text


class SameText(BaseCondition):
    same_text: str = Field(description="Passes when the output is this text, whatever its case, quotes or full stop.")

    def describe(self) -> str:
        return f"the same text as {quote(self.same_text)}"

    def holds(self, output: Output) -> bool:
        return bare_text(output.text).casefold().split() == bare_text(self.same_text).casefold().split()

    @property
    def expects_score(self) -> bool:
        return True


class NumberCondition(BaseCondition):
    def effort(self, characters: int) -> float:
        return json_effort(characters)

    def observe(self, output: Output) -> str:
        if whole_number(output.text) is not None:
            return f"the output is {shorten(output.text)}"
        if output.text.startswith(("{", "[", "```")) and output.json():
            return f"the output is JSON: {shorten(' '.join(output.text.split()))}"
        return super().observe(output)

    @property
    def expects_number(self) -> bool:
        return True


class SameNumber(NumberCondition):
    same_number: str = Field(description="Passes when the output is this number, however it is written: $1,200.00.")

    def describe(self) -> str:
        return f"the same number as {shorten(self.same_number)}"

    def holds(self, output: Output) -> bool:
        return written_number(output.text) == written_number(self.same_number)

    def find_error(self) -> str | None:
        if written_number(self.same_number) is None:
            return f"{quote(self.same_number)} is not one number. Write it like 1200, 1,200 or 0.5."
        return None


class IntegerEquals(NumberCondition):
    integer_equals: int = Field(description="Passes when the whole output is this integer.")

    def describe(self) -> str:
        return f"the whole number {self.integer_equals}"

    def holds(self, output: Output) -> bool:
        return whole_integer(output.text) == self.integer_equals


class IntegerRange(NumberCondition):
    integer_range: list[int] = Field(
        min_length=2, max_length=2, description="Passes when the whole output is an integer in [lowest, highest]."
    )

    def describe(self) -> str:
        return "a whole number from {} to {}".format(*self.integer_range)

    def holds(self, output: Output) -> bool:
        number = whole_integer(output.text)
        return number is not None and self.integer_range[0] <= number <= self.integer_range[1]

    def find_error(self) -> str | None:
        return _range_error(*self.integer_range)


class NumberEquals(NumberCondition):
    number_equals: float = Field(description="Passes when the whole output is this number, within 1e-9.")

    def describe(self) -> str:
        return f"the number {format_number(self.number_equals)}"

    def holds(self, output: Output) -> bool:
        number = whole_number(output.text)
        return number is not None and abs(number - self.number_equals) <= _TOLERANCE


class NumberRange(NumberCondition):
    number_range: list[float] = Field(
        min_length=2, max_length=2, description="Passes when the whole output is a number in [lowest, highest]."
    )

    def describe(self) -> str:
        return "a number from {} to {}".format(*map(format_number, self.number_range))

    def holds(self, output: Output) -> bool:
        number = whole_number(output.text)
        return number is not None and self.number_range[0] <= number <= self.number_range[1]

    def find_error(self) -> str | None:
        return _range_error(*self.number_range)


def _range_error(low: float, high: float) -> str | None:
    if low <= high:
        return None
    return f"no number is in this range. Put the lower end first: [{format_number(high)}, {format_number(low)}]."


class Matches(BaseCondition):
    matches: str = Field(description="Passes when this RE2 pattern is found in the output.")

    def describe(self) -> str:
        return f"text that matches /{shorten(self.matches)}/"

    def holds(self, output: Output) -> bool:
        return pattern_found(self.matches, output.text)

    def effort(self, characters: int) -> float:
        return 5 + characters * pattern_size(self.matches) / 100

    def find_error(self) -> str | None:
        error = pattern_error(self.matches)
        return error and (
            f"this is not an RE2 pattern ({error}). Escape brackets that are meant as text, and do not use "
            "lookarounds or backreferences."
        )


class JsonMatches(BaseCondition):
    json_matches: JsonSchema = Field(description="Passes when the JSON in the output satisfies this JSON Schema.")

    def describe(self) -> str:
        return f"JSON that satisfies {shorten(as_text(self.json_matches))}"

    def holds(self, output: Output) -> bool:
        found = output.json(self.json_matches)
        return found is not None and schema_violation(self.json_matches, found.value) is None

    def effort(self, characters: int) -> float:
        return json_effort(characters, self.json_matches)

    def observe(self, output: Output) -> str:
        if not (found := output.json(self.json_matches)):
            return f"the output holds no JSON: {quote(output.text)}"
        return (
            schema_violation(self.json_matches, found.value) or f"the output's JSON is {shorten(as_text(found.value))}"
        )


class And(BaseCondition):
    conditions: list["Condition"] = Field(alias="and", min_length=1, description="Passes when all of these pass.")

    def describe(self) -> str:
        return " and ".join(map(_describe_nested, self.conditions))

    def holds(self, output: Output) -> bool | None:
        return _combined(self.conditions, output, settled_by=False)

    def effort(self, characters: int) -> float:
        return sum(Test(condition).effort(characters) for condition in self.conditions)

    def observe(self, output: Output) -> str:
        if failed := next((condition for condition in self.conditions if not Test(condition).holds(output)), None):
            return f"{Test(failed).observe(output)}, which is not {_describe_nested(failed)}"
        return super().observe(output)

    @property
    def expects_number(self) -> bool:
        return any(Test(condition).expects_number for condition in self.conditions)

    @property
    def expects_score(self) -> bool:
        return any(Test(condition).expects_score for condition in self.conditions)


class Or(BaseCondition):
    conditions: list["Condition"] = Field(alias="or", min_length=1, description="Passes when any of these passes.")

    def describe(self) -> str:
        return " or ".join(map(_describe_nested, self.conditions))

    def holds(self, output: Output) -> bool | None:
        return _combined(self.conditions, output, settled_by=True)

    def effort(self, characters: int) -> float:
        return sum(Test(condition).effort(characters) for condition in self.conditions)

    @property
    def expects_number(self) -> bool:
        return all(Test(condition).expects_number for condition in self.conditions)

    @property
    def expects_score(self) -> bool:
        return all(Test(condition).expects_score for condition in self.conditions)


class Not(BaseCondition):
    condition: "Condition" = Field(alias="not", description="Passes when this condition fails.")

    def describe(self) -> str:
        return f"anything but {_describe_nested(self.condition)}"

    def holds(self, output: Output) -> bool | None:
        return None if (held := Test(self.condition).holds(output)) is None else not held

    def effort(self, characters: int) -> float:
        return Test(self.condition).effort(characters)

    def observe(self, output: Output) -> str:
        return Test(self.condition).observe(output)


def _combined(conditions: list["Condition"], output: Output, *, settled_by: bool) -> bool | None:
    """`and` is settled by a condition that fails, and `or` by one that passes."""
    result: bool | None = not settled_by
    for condition in conditions:
        if (held := Test(condition).holds(output)) is settled_by:
            return held
        result = None if held is None else result
    return result


def _describe_nested(condition: BaseCondition) -> str:
    return f"({Test(condition).describe()})" if isinstance(condition, And | Or) else Test(condition).describe()


Condition = (
    Equals | In | Contains | IntegerEquals | IntegerRange | NumberEquals | NumberRange | Matches | JsonMatches
) | (SameText | SameNumber | And | Or | Not)

for _nesting in (And, Or, Not):
    _nesting.model_rebuild()

CONDITIONS: dict[str, type[Condition]] = {
    field.alias: kind
    for kind in get_args(Condition)
    for name, field in kind.model_fields.items()
    if name not in Selector.model_fields
}
"""Each condition by its key."""
