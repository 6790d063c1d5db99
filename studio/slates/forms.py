import json
from typing import Any
from urllib.parse import quote, unquote

from django import forms
from pydantic import JsonValue

from runtime.ladder import Metatag
from studio.refusals import Invalid
from studio.slates.editing import EditableFile
from studio.web.inputs import read_json

METATAG_PREFIX = "metatag-"
JSON_HINTS = {
    "string[]": 'A JSON list of texts, such as ["one", "two"].',
    "number": "A number, such as 4 or 0.5.",
    "boolean": "true or false.",
    "object": 'A JSON object, such as {"score": 4}.',
}


class MultilineField(forms.CharField):
    """Text exactly as typed. Browsers send each line end as CRLF."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "class": "mono", "dir": "auto", "spellcheck": "false"})
        super().__init__(required=False, strip=False, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return str(value or "").replace("\r\n", "\n").replace("\r", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class MetatagField(MultilineField):
    """Plain text for a string, and JSON for the other types. Left empty, the file does not have the metatag."""

    def __init__(self, metatag: Metatag, value: JsonValue) -> None:
        self.metatag = metatag
        as_typed = value is None or (metatag.type == "string" and isinstance(value, str))
        super().__init__(
            rows=3 if metatag.type == "object" else 1,
            label=metatag.name,
            initial=value if as_typed else json.dumps(value, ensure_ascii=False),
            help_text=JSON_HINTS.get(metatag.type, "Any text."),
        )

    def clean(self, value: Any) -> JsonValue:
        text: str = super().clean(value)
        if not text.strip() or self.metatag.type == "string":
            return text if text.strip() else None
        try:
            parsed: JsonValue = read_json(text.encode())
        except Invalid:
            raise forms.ValidationError("That is not valid JSON.") from None
        if violation := self.metatag.violation(parsed):
            raise forms.ValidationError(violation)
        return parsed


class ChangeForm(forms.Form):
    base = forms.IntegerField(min_value=0, widget=forms.HiddenInput)


class RestoreForm(ChangeForm):
    revision = forms.IntegerField()


class FileForm(ChangeForm):
    content = MultilineField(rows=12)

    def __init__(self, entry: EditableFile, data: Any = None) -> None:
        super().__init__(data, initial={"base": entry.revision, "content": entry.file.content})
        # A metatag may have any name, "content" included.
        self._metatags = {METATAG_PREFIX + quote(each.name, safe=""): each for each in entry.declared_metatags}
        for key, metatag in self._metatags.items():
            self.fields[key] = MetatagField(metatag, entry.file.metatags.get(metatag.name))
        if self.is_bound:  # A metatag that was declared after the page was opened has no box there, and stays as it is.
            self.data = {key: self.fields[key].initial for key in self._metatags} | dict(data.items())

    def clean(self) -> None:
        for key, typed in self.data.items():
            if key.startswith(METATAG_PREFIX) and key not in self._metatags and typed.strip():
                name = unquote(key.removeprefix(METATAG_PREFIX))
                message = f'The ladder no longer declares the metatag "{name}". Save again to leave out its value'
                self.add_error(None, f"{message}: {typed}")

    def metatag_fields(self) -> list[forms.BoundField]:
        return [self[key] for key in self._metatags]

    def changes(self) -> tuple[str | None, dict[str, JsonValue]]:
        """The content, if it was changed, and the metatags that were."""
        changed = {key: self.cleaned_data[key] for key in self.changed_data}
        return changed.get("content"), {
            each.name: changed[key] for key, each in self._metatags.items() if key in changed
        }
