import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from django import forms
from pydantic import JsonValue

from runtime.experiments.tables import Case
from runtime.wire import read_json
from studio.datasets.from_runs import ANSWER, CONTEXT, RunCase, likely_sources, sources_of
from studio.datasets.models import DatasetVersion

SAMPLED_CASES = 20
NAME_HELP = "Letters, digits, dots, hyphens and underscores."


def _line_feeds(text: str) -> str:
    """A browser sends every line break as CRLF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _field_name(column: str) -> str:
    """Not by position, which another version may give to another column."""
    return f"column-{sha256(column.encode()).hexdigest()[:16]}"


def _text_field(label: str, text: str, help_text: str = "") -> forms.CharField:
    rows = min(12, max(2, text.count("\n") + len(text) // 100 + 1))
    widget = forms.Textarea({"rows": rows, "dir": "auto"})
    return forms.CharField(label=label, initial=text, required=False, strip=False, widget=widget, help_text=help_text)


class BaseVersionForm(forms.Form):
    base = forms.IntegerField(min_value=0, max_value=10**9, widget=forms.HiddenInput)


class CaseForm(BaseVersionForm):
    """A field for each column. One whose value is not text, or whose column's values are not, is typed as JSON."""

    def __init__(self, version: DatasetVersion, case: Case | None, data: Mapping[str, Any] | None) -> None:
        super().__init__(data, initial={"base": version.number})
        self._is_new = case is None
        self._json_columns = set()
        examples = [case or {}, *version.cases(0, SAMPLED_CASES)]
        for column in version.columns:
            example = next((each[column] for each in examples if each.get(column) is not None), "")
            value, help_text = (case or {}).get(column), ""
            if not isinstance(example, str):
                self._json_columns.add(column)
                help_text = 'JSON, such as 12, true, [1, 2] or "text". Leave it empty for null.'
            text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
            self.fields[_field_name(column)] = _text_field(column, text, help_text)

    def clean(self) -> None:
        self.changes: Case = {}
        for name, field in self.fields.items():
            if name == "base" or name not in self.cleaned_data:
                continue
            text, column = _line_feeds(self.cleaned_data[name]), str(field.label)
            if self._is_new or text != _line_feeds(field.initial):
                self.changes[column] = self._json(name, text) if column in self._json_columns else text

    def _json(self, name: str, text: str) -> JsonValue:
        if parsed := read_json(text.strip() or "null"):
            value: JsonValue = parsed.value
            return value
        self.add_error(name, "This is not valid JSON. Put double quotes round text.")
        return None


class AddRunsForm(forms.Form):
    """The name of a new dataset, or a source for each column of an existing one. One run's answer can be corrected."""

    def __init__(self, runs: Sequence[RunCase], target: DatasetVersion | None, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        self._runs, self._target = runs, target
        if len(runs) == 1:
            help_text = "It starts as this run's answer. Correct it if the run was wrong."
            self.fields["answer"] = _text_field("Right answer", runs[0].values[ANSWER], help_text)
        if not target:
            self.fields["name"] = forms.CharField(label="Name of the new dataset", help_text=NAME_HELP)
            return
        sources = sources_of(runs)
        labels = {ANSWER: "The right answer", CONTEXT: "The input (input.context)"}
        choices = [("", "Nothing"), *((source, labels.get(source, source)) for source in sources)]
        likely = likely_sources(target.columns, sources)
        for column in target.columns:
            self.fields[_field_name(column)] = forms.ChoiceField(
                label=f"Column “{column}” takes", choices=choices, initial=likely.get(column), required=False
            )

    def clean(self) -> None:
        sources = self.sources()
        if sources is not None and self.answers() and ANSWER not in sources.values():
            self.add_error("answer", "No column takes your corrected answer. Choose one below.")
        elif sources is not None and not set(sources.values()) - {ANSWER, ""}:
            self.add_error(None, "No column takes any of the run's inputs. Choose one below.")

    def sources(self) -> dict[str, str] | None:
        if not self._target:
            return None
        return {column: self.cleaned_data.get(_field_name(column), "") for column in self._target.columns}

    def answers(self) -> dict[str, str]:
        if "answer" not in self.cleaned_data:
            return {}
        [run], answer = self._runs, _line_feeds(self.cleaned_data["answer"])
        return {} if answer == _line_feeds(run.values[ANSWER]) else {run.run.id: answer}
