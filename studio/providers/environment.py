"""The providers and prices that environment variables set up."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from django.conf import settings
from django.core import checks
from pydantic import TypeAdapter, ValidationError

from runtime.providers import PRESETS, Price
from runtime.providers.openai_compatible import parse_api_key, parse_base_url
from runtime.providers.presets import CUSTOM
from studio.providers.config import ProviderConfig, param_names
from studio.refusals import Invalid

Value = TypeVar("Value")
_parse_base_url = lru_cache(maxsize=1)(parse_base_url)


def provider_configs() -> list[ProviderConfig]:
    """`custom` comes first, which makes it the default provider."""
    found = []
    if settings.STUDIO_BASE_URL:
        url = _parsed("STUDIO_BASE_URL", _parse_base_url, settings.STUDIO_BASE_URL)
        key = _parsed("STUDIO_API_KEY", parse_api_key, settings.STUDIO_API_KEY)
        params = param_names(settings.STUDIO_ALLOWED_PARAMS)
        found.append(
            ProviderConfig(CUSTOM.name, CUSTOM, str(url), key, allowed_params=params, variable="STUDIO_BASE_URL")
        )
    for name, text in settings.PRESET_API_KEYS.items():
        if text and (variable := PRESETS[name].key_variable):
            key = _parsed(variable, parse_api_key, text)
            found.append(ProviderConfig(name, PRESETS[name], PRESETS[name].base_url, key, variable=variable))
    return found


def prices() -> dict[str, Price]:
    """By `model` or `provider:model`."""
    return _parsed("STUDIO_PRICES", _parse_prices, settings.STUDIO_PRICES or "{}")


def check_environment(**kwargs: object) -> list[checks.CheckMessage]:
    problems: list[checks.CheckMessage] = []
    for read, code in ((provider_configs, "providers.E001"), (prices, "providers.E002")):
        try:
            read()
        except Invalid as error:
            problems.append(checks.Error(str(error), id=code))
    if settings.STUDIO_API_KEY and not settings.STUDIO_BASE_URL:
        hint = "Set STUDIO_BASE_URL to the server that the key is for."
        problems.append(checks.Warning("STUDIO_API_KEY is set but not used.", hint, id="providers.W001"))
    return problems


def _parsed(variable: str, parse: Callable[[str], Value], text: str) -> Value:
    try:
        return parse(text)
    except ValueError as error:
        raise Invalid(f"{variable} is not valid. {error}") from None


@lru_cache(maxsize=1)
def _parse_prices(text: str) -> dict[str, Price]:
    try:
        return TypeAdapter(dict[str, Price]).validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        place = f" at {' > '.join(map(str, problem['loc']))}" if problem["loc"] else ""
        example = '{"my-model": {"input": 1.0, "output": 2.0}}'
        raise ValueError(f"{problem['msg']}{place}. Write dollars per million tokens, like {example}.") from None
