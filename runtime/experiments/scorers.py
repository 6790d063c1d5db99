"""The three kinds of scorer, and the score that each gives an answer."""

import ast
import warnings
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    field_validator,
    model_validator,
)

from runtime.engine.ports import Resources
from runtime.engine.state.log import TooSlowError
from runtime.engine.steps.effort import off_the_loop
from runtime.events import RunOptions
from runtime.experiments.operands import Case, ConditionError, columns_in, condition_for
from runtime.ladder.gates import Gate
from runtime.ladder.outputs import Found, bare_text, find_json, whole_number
from runtime.ladder.wording import quote, shorten
from runtime.tools.python import PythonSandbox
from runtime.wire import StrictWire, Wire, as_text, read_json

Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
REASON_CHARACTERS = 2000
JUDGE_REPLY_CHARACTERS = 100_000


class Score(NamedTuple):
    value: float | None
    """None for an error, which `reason` then explains."""
    reason: str = ""

    @property
    def passes(self) -> bool:
        return self.value == 1


NO_ANSWER = Score(0, "The run gave no answer.")


@dataclass(frozen=True, slots=True)
class Scoring:
    """What the scorers that need no model work with."""

    sandbox: PythonSandbox
    resources: Resources
    clock: datetime


class ConditionScorer(Wire):
    """Its other keys are those of a gate's condition."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    name: Label

    @model_validator(mode="after")
    def _is_a_condition(self) -> Self:
        columns_in(self.model_extra or {})
        return self

    @property
    def columns(self) -> list[str]:
        return [each.column for each in columns_in(self.model_extra or {})]

    async def score(self, output: str | None, case: Case, scoring: Scoring) -> Score:
        try:
            gate = Gate.model_construct(condition=condition_for(self.model_extra or {}, case))
        except ConditionError as error:
            return Score(None, str(error))
        if output is None:
            return NO_ANSWER
        try:
            verdict = await off_the_loop(scoring.resources, partial(gate.judge, output), gate.test.effort(len(output)))
        except TooSlowError as error:
            return Score(None, f"{error} Simplify the scorer's patterns and schemas.")
        return Score(float(verdict.passed), f"E{verdict.reason[1:]}.")


class CodeScorer(StrictWire):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Label
    code: str = Field(min_length=1, max_length=20_000, description="Python that is given `output` and `case`.")

    @field_validator("code")
    @classmethod
    def _parses(cls, code: str) -> str:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(code)
        except SyntaxError as error:
            raise ValueError(f"line {error.lineno} is not valid Python: {error.msg}") from None
        except (RecursionError, MemoryError):
            raise ValueError("the code is nested too deeply") from None
        return code

    async def score(self, output: str | None, case: Case, scoring: Scoring) -> Score:
        if output is None:
            return NO_ANSWER
        variables = {"output": output, "case": dict(case)}
        async with scoring.resources.sandbox():
            result = await scoring.sandbox.run(self.code, variables, clock=scoring.clock, seed=0, always_json=True)
        if result.error:
            return Score(None, result.error)
        if (value := _as_score((parsed := read_json(result.output)) and parsed.value)) is None:
            return Score(None, f"The code gave {shorten(result.output)}, not a boolean or a number from 0 to 1.")
        return Score(value, shorten(result.printed.strip(), REASON_CHARACTERS))


class JudgeScorer(StrictWire, RunOptions):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Label
    ladder: str


def read_judgement(reply: str) -> Score:
    """A number from 0 to 1, or JSON with `score` and `reason`."""
    match find_json(reply[:JUDGE_REPLY_CHARACTERS], ["object"]):
        case Found({"score": given, **others}):
            value, reason = _as_score(given), as_text(others.get("reason") or "")
        case _:
            value, reason = _as_score(whole_number(bare_text(reply))), ""
    if value is None:
        return Score(None, f'The judge said {quote(reply)}, not a number from 0 to 1 or JSON with such a "score".')
    return Score(value, shorten(reason, REASON_CHARACTERS))


def _as_score(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else None


def _kind(scorer: Any) -> str:
    keys = scorer if isinstance(scorer, dict) else getattr(type(scorer), "model_fields", ())
    return "python" if "code" in keys else "judge" if "ladder" in keys else "condition"


def _as_its_kind(scorer: Any) -> Any:
    """Ahead of the union, which would put its tag in each error's path: `scorers[0].python.code`."""
    kinds: dict[str, type[Wire]] = {"condition": ConditionScorer, "python": CodeScorer, "judge": JudgeScorer}
    return kinds[_kind(scorer)].model_validate(scorer)


Scorer = Annotated[
    Annotated[ConditionScorer, Tag("condition")]
    | Annotated[CodeScorer, Tag("python")]
    | Annotated[JudgeScorer, Tag("judge")],
    Discriminator(_kind),
    BeforeValidator(_as_its_kind),
]
