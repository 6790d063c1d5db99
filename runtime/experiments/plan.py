"""What an experiment is asked to do, as a person writes it."""

from collections import Counter
from decimal import Decimal
from functools import reduce
from itertools import product
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, ValidationError, model_validator

from runtime.events import RunOptions
from runtime.experiments.scorers import Label, Scorer
from runtime.ladder.inputs import BUILT_IN_INPUTS
from runtime.ladder.wording import quote
from runtime.wire import StrictWire, Usd, as_text

MAX_VARIANTS = 32
MAX_SCORERS = 10
MAX_TRIALS = 100_000

SpendCap = Annotated[Usd, Field(ge=0, le=1_000_000)]


class Choices(StrictWire, RunOptions):
    """What a plan may set for all its variants, and a variant for itself."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    ladder: str | None = None
    inputs: dict[str, JsonValue] = Field({}, description="Inputs that are the same for every case.")


class Variant(Choices):
    name: Label


class Plan(Choices):
    name: Label
    dataset: str = Field(description="A dataset's name, or `name@v3`.")
    input: str | None = Field(None, description="The column for `input.context`.")
    variants: list[Variant] = Field([], max_length=MAX_VARIANTS, description="The first is the baseline.")
    grid: dict[Label, Annotated[list[JsonValue], Field(min_length=1)]] = Field(
        {}, max_length=10, description="In place of `variants`: the values of keys such as `knobs.width` or `model`."
    )
    scorers: list[Scorer] = Field([], max_length=MAX_SCORERS)
    repeats: int = Field(1, ge=1, le=100)
    limit: int | None = Field(None, ge=1, description="Take only this many of the first cases.")
    max_spend: SpendCap = Decimal(5)
    tools: Literal["simulated", "live"] = Field("simulated", description="Whether tools with effects are run.")
    share: bool = True
    reuse: str | None = Field(None, description="The id of an earlier experiment whose calls may be shared.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.variants and self.grid:
            raise ValueError('give "variants" or "grid", not both')
        if self.reuse and not self.share:
            raise ValueError('"reuse" shares calls, so it cannot go with "share: false"')
        if (count := prod(map(len, self.grid.values()))) > MAX_VARIANTS:
            raise ValueError(f'"grid" makes {count:,} variants, and an experiment may have {MAX_VARIANTS}')
        variants = self.all_variants()
        for variant in (each for each in variants if not each.ladder):
            raise ValueError(f'"ladder" is required, for the plan or for the variant {quote(variant.name)}')
        for key in (key for each in variants for key in each.inputs if key in BUILT_IN_INPUTS):
            raise ValueError(f'"inputs" cannot set the built-in input {quote(key)}')
        for kind, named in (("variants", variants), ("scorers", self.scorers)):
            for name in (name for name, count in Counter(each.name for each in named).items() if count > 1):
                raise ValueError(f"two {kind} are named {quote(name)}")
        return self

    def all_variants(self) -> list[Variant]:
        """Each with the plan's own choices under its own."""
        common = self.model_dump(include=set(Choices.model_fields), exclude_unset=True)
        own = [each.model_dump(exclude_unset=True, exclude_none=True) for each in self.variants] or self._grid()
        try:
            return [Variant.model_validate(_merged(common, each)) for each in own]
        except ValidationError as error:
            first = error.errors()[0]
            why = "It is not a run option" if first["type"] == "extra_forbidden" else first["msg"]
            raise ValueError(f'"grid" cannot set {quote(".".join(map(str, first["loc"])))}. {why}') from None

    def _grid(self) -> list[dict[str, Any]]:
        variants = []
        for values in product(*self.grid.values()):
            chosen = dict(zip(self.grid, values, strict=True))
            name = ", ".join(f"{key.removeprefix('knobs.')}={as_text(value)}" for key, value in chosen.items())
            variants.append(reduce(_merged, map(_nested, chosen, values), {"name": name or "baseline"}))
        return variants


def _nested(key: str, value: Any) -> dict[str, Any]:
    outer, dot, inner = key.partition(".")
    return {outer: _nested(inner, value) if dot else value}


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return over
