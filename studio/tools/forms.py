from typing import Any

import httpx
from django import forms
from django.core.exceptions import ValidationError

from runtime.ladder.wording import quoted_list
from runtime.tools.mcp.config import parse_headers, parse_url
from studio.accounts.models import User
from studio.tools.config_file import config_file
from studio.tools.models import StoredServer, split_names
from studio.web.changes_form import ChangesForm


class SecretTextarea(forms.Textarea):
    """Like a password input, it never shows what was posted."""

    def format_value(self, value: object) -> None:
        return None


class ServerForm(ChangesForm):
    headers = forms.CharField(
        required=False,
        max_length=16_000,
        widget=SecretTextarea(
            {"rows": 2, "class": "mono", "spellcheck": "false", "autocomplete": "off"}
            | {"data-secret": "true", "placeholder": "Authorization: Bearer …"}
        ),
        help_text="One Name: value on each line. They are stored encrypted and never shown again.",
    )
    remove_headers = forms.BooleanField(label="Remove the stored headers", required=False)

    field_order = ["name", "url", "headers", "remove_headers"]

    class Meta:
        model = StoredServer
        fields = ["name", "url", "users", "confirm", "approvers", "timeout"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].disabled = self.instance.pk is not None
        if self.instance.encrypted_headers:
            names = ", ".join(self.instance.headers() or ["unreadable"])
            self.fields["headers"].help_text = f"Stored: {names}. Leave this empty to keep them, or enter all again."
        else:
            del self.fields["remove_headers"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if self.instance.pk is None and name in config_file().servers:
            raise ValidationError("There is already a server with that name.")
        return name

    def clean_url(self) -> str:
        try:
            url = parse_url(self.cleaned_data["url"])
        except ValueError as error:
            raise ValidationError(str(error)) from None
        if httpx.URL(url).userinfo:
            raise ValidationError("A password here would be stored unencrypted. Put it in a header.")
        return url

    def clean_headers(self) -> dict[str, str]:
        lines = [line.partition(":") for line in self.cleaned_data["headers"].splitlines() if line.strip()]
        if not all(value.strip() for _, _, value in lines):
            raise ValidationError("Write each header as Name: value.")
        try:
            return parse_headers({name: value for name, _, value in lines})
        except ValueError as error:
            raise ValidationError(str(error)) from None

    def clean_users(self) -> str:
        return "*" if "*" in split_names(self.cleaned_data["users"]) else self._known_users("users")

    def clean_approvers(self) -> str:
        return self._known_users("approvers")

    def clean(self) -> None:
        super().clean()
        headers, url = self.cleaned_data.get("headers"), self.cleaned_data.get("url")
        if headers or self.cleaned_data.get("remove_headers"):
            self.instance.set_headers(headers or {})
        elif self.instance.encrypted_headers and url and _origin(url) != _origin(self.instance.url):
            # Otherwise they could be read back by pointing the server at one's own.
            self.add_error("headers", "Stored headers are not sent to a new server. Enter them again, or remove them.")

    def _known_users(self, field: str) -> str:
        names = split_names(self.cleaned_data[field])
        known = set(User.objects.filter(username__in=names).values_list("username", flat=True))
        if unknown := [name for name in names if name not in known]:
            raise ValidationError(f"There is no user named {quoted_list(unknown)}.")
        return ", ".join(names)


def _origin(url: str) -> tuple[str, bytes]:
    parsed = httpx.URL(url)
    return parsed.scheme, parsed.netloc
