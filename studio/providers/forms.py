from typing import Any

import httpx
from django import forms
from django.core.exceptions import ValidationError

from runtime.ladder.settings import RESERVED_PARAMS
from runtime.providers import PRESETS, Builtin, Catalog, Target
from runtime.providers.builtin import MODELS, find_model
from runtime.providers.openai_compatible import parse_api_key, parse_base_url
from studio.providers.catalog import fallback_model, full_name, is_allowed, provider_configs
from studio.providers.config import param_names
from studio.providers.models import MAX_MODEL_NAME, ModelPolicy, ModelPrice, StoredProvider
from studio.web.changes_form import ChangesForm


def _model_input(**attributes: str) -> forms.TextInput:
    return forms.TextInput({"list": "known-models", "autocomplete": "off", "spellcheck": "false", **attributes})


def _target(name: str, providers: Catalog) -> Target:
    """Stored names always spell out their provider, so that a new default does not change what they mean."""
    prefix, _, model = name.partition(":")
    if prefix not in providers.providers or not model.strip():
        choices = ", ".join(providers.providers)
        raise ValidationError(f'Write "{name}" as provider:model. The providers are: {choices}.')
    if prefix == Builtin.name and not find_model(model):
        raise ValidationError(f"The built-in models are: {', '.join(model.name for model in MODELS)}.")
    if len(model) > MAX_MODEL_NAME:
        raise ValidationError(f"A model's name has at most {MAX_MODEL_NAME} characters.")
    return Target(providers.providers[prefix], model.strip())


class ProviderForm(ChangesForm):
    api_key = forms.CharField(
        label="API key",
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="It is stored encrypted and never shown again.",
    )
    remove_key = forms.BooleanField(label="Remove the stored key", required=False)

    field_order = ["name", "base_url", "api_key", "remove_key"]

    class Meta:
        model = StoredProvider
        fields = ["name", "base_url", "output_limit", "calls_at_once", "allowed_params"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].disabled = self.instance.pk is not None
        if self.instance.encrypted_key:
            self.fields["api_key"].help_text = "A key is stored. Leave this empty to keep it."
        else:
            del self.fields["remove_key"]
            self.fields["api_key"].required = PRESETS[self.instance.preset].key_variable is not None

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if self.instance.pk is None and name in (Builtin.name, *(config.name for config in provider_configs())):
            raise ValidationError("There is already a provider with that name.")
        return name

    def clean_base_url(self) -> str:
        try:
            url = parse_base_url(self.cleaned_data["base_url"])
        except ValueError as error:
            raise ValidationError(str(error)) from None
        if url.userinfo:
            raise ValidationError("A password here would be stored unencrypted. Use the API key, or STUDIO_BASE_URL.")
        return str(url)

    def clean_allowed_params(self) -> str:
        names = param_names(self.cleaned_data["allowed_params"])
        if reserved := [name for name in names if name in RESERVED_PARAMS]:
            raise ValidationError(f"The studio sets {', '.join(reserved)} itself, so a ladder's params cannot.")
        return ", ".join(names)

    def clean_api_key(self) -> str:
        try:
            return parse_api_key(self.cleaned_data["api_key"])
        except ValueError as error:
            raise ValidationError(str(error)) from None

    def clean(self) -> None:
        key, url = self.cleaned_data.get("api_key"), self.cleaned_data.get("base_url")
        if key or self.cleaned_data.get("remove_key"):
            self.instance.set_key(key or "")
        elif self.instance.encrypted_key and url and _origin(url) != _origin(self.instance.base_url):
            # Otherwise a key could be read back by pointing its provider at one's own server.
            self.add_error("api_key", "A stored key is not sent to a new server. Enter it again, or remove it.")


def _origin(url: str) -> tuple[str, bytes]:
    parsed = httpx.URL(url)
    return parsed.scheme, parsed.netloc


class ModelPolicyForm(ChangesForm):
    listed = forms.CharField(
        label="Listed models",
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "mono", "spellcheck": "false"}),
        help_text="One provider:model on each line. The list applies only under “Only the models listed below”.",
    )

    class Meta:
        model = ModelPolicy
        fields = ["default_model", "scope", "listed"]
        widgets = {"default_model": _model_input()}
        help_texts = {"default_model": "For runs that name none. Write it as provider:model."}

    def __init__(self, data: Any = None, *, providers: Catalog) -> None:
        policy = ModelPolicy.current()
        super().__init__(data, instance=policy, initial={"listed": "\n".join(policy.listed)})
        self.providers = providers
        self.fields["default_model"].widget.attrs["placeholder"] = fallback_model() or ""

    def clean_default_model(self) -> str:
        name = self.cleaned_data["default_model"]
        return full_name(_target(name, self.providers)) if name else ""

    def clean_listed(self) -> list[str]:
        names = filter(None, map(str.strip, self.cleaned_data["listed"].splitlines()))
        return list(dict.fromkeys(full_name(_target(name, self.providers)) for name in names))

    def clean(self) -> None:
        if self.errors:
            return
        policy = ModelPolicy(**self.cleaned_data)
        providers = Catalog(self.providers.providers.values(), policy.default_model or fallback_model())
        if policy.scope == ModelPolicy.Scope.LISTED and not policy.listed:
            self.add_error("listed", "List at least one model, or no ladder could run.")
        elif policy.scope != ModelPolicy.Scope.LISTED and set(policy.listed) - set(self.instance.listed):
            listed = ModelPolicy.Scope.LISTED.label
            self.add_error("listed", f"This list would restrict nothing. Choose “{listed}” above, or empty it.")
        elif providers.default and not is_allowed(default := providers.resolve(), policy):
            self.add_error("default_model", f'"{default}" would not be allowed. Choose a default model that is.')


class PriceForm(forms.Form):
    model = forms.CharField(widget=_model_input(placeholder="provider:model"))
    input = ModelPrice._meta.get_field("input").formfield(min_value=0)
    output = ModelPrice._meta.get_field("output").formfield(min_value=0)
    cached = ModelPrice._meta.get_field("cached").formfield(min_value=0)

    def __init__(self, data: Any = None, *, providers: Catalog) -> None:
        super().__init__(data)
        self.providers = providers

    def clean_model(self) -> Target:
        target = _target(self.cleaned_data["model"], self.providers)
        if target.provider.name == Builtin.name:
            raise ValidationError("The built-in model is always free.")
        return target

    def save(self) -> None:
        """A model that has a price gets the new one."""
        target = self.cleaned_data["model"]
        rates = {kind: self.cleaned_data[kind] for kind in ("input", "output", "cached")}
        ModelPrice.objects.update_or_create(provider=target.provider.name, model=target.model, defaults=rates)


class ConnectionTestForm(forms.Form):
    model = forms.CharField(required=False, max_length=MAX_MODEL_NAME)
