"""What a run was asked to do: the ladder, and the caller's choices."""

from typing import Annotated

from pydantic import Field, FiniteFloat, JsonValue

from runtime.ladder import Ladder, load_ladder
from runtime.wire import StrictWire, Usd, Wire, omitted_when

MaxTokens = Annotated[int, Field(ge=1, le=1_000_000)]
Temperature = Annotated[FiniteFloat, Field(ge=0, le=2)]
ModelName = Annotated[str, Field(max_length=200)]


class Program(Wire):
    """A ladder at one version. The log holds it parsed as well, so that an old run needs no new reader."""

    id: str
    version: int | None = None
    source: str
    ladder: Ladder

    @classmethod
    def read(cls, source: str, id: str = "local/ladder") -> "Program":
        """Raises `InvalidLadder`, which lists every problem."""
        return cls(id=id, source=source, ladder=load_ladder(source))


class Override(StrictWire):
    model: ModelName | None = None
    temperature: Temperature | None = None
    max_tokens: MaxTokens | None = None
    reasoning_effort: Annotated[str, Field(max_length=40)] | None = omitted_when(None)
    params: dict[str, JsonValue] = omitted_when({})


class Budget(StrictWire):
    """Ceilings that the caller lowers."""

    max_spend: Annotated[Usd, Field(ge=0)] | None = None
    max_hops: Annotated[int, Field(ge=1)] | None = None
    max_llm_calls: Annotated[int, Field(ge=1)] | None = None
    max_recursion: Annotated[int, Field(ge=0)] | None = None
    max_tool_calls: Annotated[int, Field(ge=1)] | None = omitted_when(None)


class RunOptions(Wire):
    knobs: dict[str, FiniteFloat] = {}
    max_loops: Annotated[int, Field(ge=1)] | None = None
    model: ModelName | None = None
    max_tokens: MaxTokens | None = None
    temperature: Temperature | None = None
    overrides: dict[str, Override] = {}
    budget: Budget = Budget()
    timezone: str | None = None
    slate_scope: Annotated[str, Field(max_length=200)] | None = None
    dry_run: bool = False

    @property
    def options(self) -> "RunOptions":
        """Without what a subclass adds."""
        return RunOptions(**{name: getattr(self, name) for name in RunOptions.model_fields})


class NamedOptions(RunOptions):
    """A run's options in its log. Their models are named in full, so a later change of default does not reach them."""

    model_given: bool = omitted_when(True)
    """False when `model` is only the studio's default, which a ladder's `defaults` come before."""
    providers: tuple[str, ...] = omitted_when(())
    """Those that were set up, the default one first."""

    def in_full(self, model: str) -> str:
        """A model that a ladder names, as `provider:model`."""
        prefix, colon, _ = model.partition(":")
        if colon and (prefix in self.providers or not self.providers or model == self.model):
            return model
        return f"{self.providers[0] if self.providers else (self.model or '').partition(':')[0]}:{model}"


class OptionChanges(StrictWire):
    """What a fork may change of its parent's options."""

    model: ModelName | None = None
    max_tokens: MaxTokens | None = None
    temperature: Temperature | None = None
    knobs: dict[str, FiniteFloat] = {}
    overrides: dict[str, Override] = {}
    budget: Budget = Budget()
