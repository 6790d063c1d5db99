"""The plan's form, as its script holds it: rows of text, in which an empty field means the default."""

from typing import Any, Literal, Self, get_args

from runtime.experiments import scorers
from runtime.experiments.plan import Plan, Variant
from runtime.ladder.wording import quote
from runtime.wire import StrictWire, as_json, as_text, read_json
from studio.refusals import Invalid
from studio.web.inputs import read_json_object, validated

SimpleCondition = Literal["sameNumber", "sameText", "equals", "contains", "matches"]


class VariantRow(StrictWire):
    name: str = ""
    ladder: str = ""
    model: str = ""
    temperature: str = ""
    knobs: dict[str, str] = {}
    options: str = ""
    """Those that have no field of their own, in JSON."""

    @classmethod
    def of(cls, variant: Variant) -> Self:
        written = variant.model_dump(mode="json", exclude_unset=True)
        fields = {key: _shown(written.pop(key, None)) for key in ("name", "ladder", "model", "temperature")}
        knobs = {key: _shown(value) for key, value in written.pop("knobs", {}).items()}
        return cls(**fields, knobs=knobs, options=_as_field(written))

    def written(self) -> dict[str, Any]:
        own = _filled(self.model_dump(exclude={"options"}) | {"knobs": _filled(self.knobs)})
        return _object(self.options, f"The other options of the variant {quote(self.name)}") | own


class ScorerRow(StrictWire):
    """It keeps the fields of every kind, so that trying another kind loses nothing."""

    name: str = ""
    kind: SimpleCondition | Literal["code", "judge", "other"] = "sameText"
    column: str = ""
    value: str = ""
    """The operand, if no column is chosen."""
    extract: str = ""
    path: str = ""
    code: str = ""
    ladder: str = ""
    model: str = ""
    options: str = ""
    condition: str = ""

    @classmethod
    def of(cls, scorer: scorers.Scorer) -> Self:
        written = scorer.model_dump(mode="json", exclude_unset=True, exclude={"name"})
        if isinstance(scorer, scorers.CodeScorer):
            return cls(name=scorer.name, kind="code", code=scorer.code)
        if isinstance(scorer, scorers.JudgeScorer):
            fields = {key: _shown(written.pop(key, None)) for key in ("ladder", "model")}
            return cls(name=scorer.name, kind="judge", **fields, options=_as_field(written))
        selectors = {key: written[key] for key in ("extract", "path") if isinstance(written.get(key), str)}
        match [(key, operand) for key, operand in written.items() if key not in selectors]:
            case [(kind, str(value))] if kind in get_args(SimpleCondition):
                return cls(name=scorer.name, kind=kind, value=value, **selectors)
            case [(kind, {"column": str(column), **others})] if kind in get_args(SimpleCondition) and not others:
                return cls(name=scorer.name, kind=kind, column=column, **selectors)
        return cls(name=scorer.name, kind="other", condition=as_json(written))

    def written(self) -> dict[str, Any]:
        fields: dict[str, Any]
        match self.kind:
            case "code":
                fields = {"code": self.code}
            case "judge":
                options = _object(self.options, f"The other options of the scorer {quote(self.name)}")
                fields = options | {"ladder": self.ladder} | _filled({"model": self.model})
            case "other":
                fields = _object(self.condition, f"The condition of the scorer {quote(self.name)}")
            case _:
                operand = {"column": self.column} if self.column else self.value
                fields = _filled({"path": self.path, "extract": self.extract}) | {self.kind: operand}
        return fields | {"name": self.name}


class PlanForm(StrictWire):
    name: str = ""
    dataset: str = ""
    input: str | None = None
    """None until the page has guessed it from the columns."""
    ladder: str = ""
    variants: list[VariantRow] = [VariantRow()]
    scorers: list[ScorerRow] | None = None
    """None until the page has guessed one from the columns."""
    repeats: str = ""
    limit: str = ""
    max_spend: str = ""
    live_tools: bool = False
    share: bool = True
    reuse: str = ""

    @classmethod
    def read(cls, text: str) -> Self:
        return validated(cls, read_json_object(text.encode()))

    def plan(self) -> Plan:
        written = self.model_dump(exclude={"variants", "scorers", "live_tools", "share"})
        written |= {"variants": [row.written() for row in self.variants], "scorers": self.written_scorers()}
        written |= {"tools": "live"} if self.live_tools else {}
        written |= {} if self.share else {"share": False, "reuse": ""}
        return validated(Plan, _filled(written))

    def written_scorers(self) -> list[dict[str, Any]]:
        return [row.written() for row in self.scorers or ()]


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, "", {}, [])}


def _shown(value: Any) -> str:
    return "" if value is None else as_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _as_field(options: dict[str, Any]) -> str:
    return as_json(given) if (given := _filled(options)) else ""


def _object(text: str, subject: str) -> dict[str, Any]:
    if not text.strip():
        return {}
    if not (parsed := read_json(text)) or not isinstance(parsed.value, dict):
        raise Invalid(f"{subject} should be a JSON object, in braces and with double quotes round its keys and texts.")
    return read_json_object(text.encode())
