"""The providers and models that runs may use, from the environment and from what operators have stored."""

import threading
from functools import cache
from pathlib import Path

from django.conf import settings

from runtime.providers import Builtin, Catalog, OpenAICompatible, Price, Target, Usage
from runtime.providers.builtin import DEFAULT_MODEL, MODELS, find_model
from studio import sql
from studio.providers import environment
from studio.providers.config import ProviderConfig
from studio.providers.models import Listing, ModelPolicy, ModelPrice, StoredProvider
from studio.refusals import Invalid

_connected: dict[ProviderConfig, OpenAICompatible] = {}
_lock = threading.Lock()


def catalog() -> Catalog:
    """A provider stays the same object until its config changes, so runs share its connections and its queue."""
    current, prices = provider_configs(), _prices()
    with _lock:
        for stale in _connected.keys() - set(current):
            del _connected[stale]
        providers = []
        for config in current:
            if config not in _connected:
                _connected[config] = config.connect()
            _connected[config].prices = _prices_on(config.name, prices)
            providers.append(_connected[config])
        everything = Catalog([*providers, builtin()], fallback_model())
    chosen = ModelPolicy.current().default_model
    if chosen.partition(":")[0] in everything.providers:
        everything.default = chosen
    return everything


async def close_connections() -> None:
    for provider in list(_connected.values()):
        await provider.aclose()


def provider_configs() -> list[ProviderConfig]:
    """A stored provider takes the place of the environment's one of the same name."""
    stored = (provider.config() for provider in sql.objects(StoredProvider))
    return list({config.name: config for config in (*environment.provider_configs(), *stored)}.values())


def builtin() -> Builtin:
    return _builtin_in(settings.HOME / "models")


def fallback_model() -> str | None:
    """The default model until an operator chooses one. A key in the environment alone never selects a paid model."""
    return settings.STUDIO_MODEL or (None if settings.STUDIO_BASE_URL else f"{Builtin.name}:{DEFAULT_MODEL.name}")


def full_name(target: Target) -> str:
    """`provider:model`, with one spelling for each built-in model."""
    model = find_model(target.model) if target.provider.name == Builtin.name else None
    return f"{Builtin.name}:{model.name}" if model else str(target)


def is_allowed(target: Target, policy: ModelPolicy) -> bool:
    if policy.scope == ModelPolicy.Scope.PRICED:
        return target.provider.price(target.model, Usage()) is not None
    return policy.scope == ModelPolicy.Scope.ANY or full_name(target) in policy.listed


def check_allowed(target: Target) -> None:
    if why := _why_not_allowed(target, ModelPolicy.current()):
        raise Invalid(why)


def why_unavailable(name: str, providers: Catalog, policy: ModelPolicy) -> str | None:
    """Why a run may no longer call the `provider:model` that it was given."""
    prefix, _, model = name.partition(":")
    if provider := providers.providers.get(prefix):
        return _why_not_allowed(Target(provider, model), policy)
    return f'The provider "{prefix}" is not set up any more. Ask an operator to add it, or use another model.'


def _why_not_allowed(target: Target, policy: ModelPolicy) -> str | None:
    if is_allowed(target, policy):
        return None
    if policy.scope == ModelPolicy.Scope.PRICED:
        return f'Only priced models are allowed, and "{target}" has no price. Ask an operator to give it one.'
    hint = f"Choose from: {', '.join(policy.listed)}." if policy.listed else "Ask an operator to list some models."
    return f'The model "{target}" is not allowed. {hint}'


def policy_warning(providers: Catalog, policy: ModelPolicy) -> str | None:
    """What an operator has to fix before a run that names no model can start."""
    if policy.scope == ModelPolicy.Scope.LISTED and not policy.listed:
        return "No ladder can run: only listed models are allowed, and none is listed. List one under Models."
    if not providers.default:
        return "There is no default model, so every run has to name one. Choose one under Models."
    if is_allowed(default := providers.resolve(), policy):
        return None
    fix = "Give it a price" if policy.scope == ModelPolicy.Scope.PRICED else "List it"
    return f"Runs that name no model are refused: the default, {default}, is not allowed. {fix}, or choose another."


def removal_warning(provider: str) -> str:
    """What else stops working if the provider is removed."""
    providers, policy = catalog(), ModelPolicy.current()
    if policy.scope == ModelPolicy.Scope.LISTED and all(name.startswith(f"{provider}:") for name in policy.listed):
        return "It has the only listed models, so no ladder can run until you list another."
    if providers.default and providers.resolve().provider.name == provider:
        return "It has the default model, so you will need to choose another."
    return ""


def allowed_models() -> list[str]:
    """Suggestions for a run form, the default first. Unless an operator lists the models, others may work too."""
    providers, policy = catalog(), ModelPolicy.current()
    return [name for name in known_models(providers) if is_allowed(providers.resolve(name), policy)]


def known_models(providers: Catalog) -> list[str]:
    """Every model that has been named in the settings or by a provider. No provider is asked."""
    default = [providers.default] if providers.default else []
    stored = [
        *ModelPolicy.current().listed,
        *map(str, ModelPrice.objects.all()),
        *(f"{listing.provider}:{name}" for listing in Listing.objects.order_by("provider") for name in listing.names),
        *(f"{Builtin.name}:{model.name}" for model in MODELS),
    ]
    names = [*default, *(name for name in stored if name.partition(":")[0] in providers.providers)]
    return list(dict.fromkeys(full_name(providers.resolve(name)) for name in names))


@cache
def _builtin_in(directory: Path) -> Builtin:
    return Builtin(directory)


def _prices() -> dict[str, Price]:
    return environment.prices() | {str(row): row.price() for row in sql.objects(ModelPrice)}


def _prices_on(provider: str, prices: dict[str, Price]) -> dict[str, Price]:
    prefix = f"{provider}:"
    return prices | {name.removeprefix(prefix): price for name, price in prices.items() if name.startswith(prefix)}
