from typing import Any

from django import forms


class ChangesForm(forms.ModelForm):  # type: ignore[type-arg]
    """Saves only what was changed on the page, so that a stale tab does not undo what another has saved.

    The page posts what it first showed beside each field. A field that comes without that is taken as posted.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._stored_fields = [name for name in self.fields if name in self.initial]
        for name in self._stored_fields:
            self.fields[name].show_hidden_initial = True

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound else []
        super().full_clean()
        for name in conflicts:
            saved = self[name].initial
            now = "empty" if saved in (None, "") else f'"{saved}"'
            self.add_error(name, f"Someone has changed this meanwhile: it is now {now}. Save again to replace that.")

    def _merge(self) -> list[str]:
        """Put the saved value in each field that the page left alone. Returns those that both have changed."""
        data, conflicts = dict(self.data.items()), []
        for name in self._stored_fields:
            bound, field = self[name], self.fields[name]
            saved = "" if bound.initial is None else str(bound.initial)
            if (shown := data.get(bound.html_initial_name)) is not None:
                posted = "" if bound.data is None else str(bound.data)
                if _same(field, shown, posted):
                    data[bound.html_name] = saved
                elif not (_same(field, saved, shown) or _same(field, saved, posted)):
                    conflicts.append(name)
            data[bound.html_initial_name] = saved
        self.data = data
        return conflicts


def _same(field: forms.Field, one: str, other: str) -> bool:
    try:
        return bool(field.to_python(one.replace("\r\n", "\n")) == field.to_python(other.replace("\r\n", "\n")))
    except forms.ValidationError:
        return False
