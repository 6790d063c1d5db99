"""The providers and models that runs may use, from the environment and from what operators have stored."""

import threading
from functools import cache
from pathlib import Path

from django.conf import settings

from runtime.providers import Builtin, Catalog, OpenAICompatible, Price, Target, Usage
from runtime.providers.builtin import DEFAULT_MODEL, MODELS, find_model
from studio.providers import environment
from studio.providers.models import Listing, ModelPrice, Offer, StoredProvider
from studio.providers.setups import Setup
from studio.refusals import Invalid

_connected: dict[Setup, OpenAICompatible] = {}
_lock = threading.Lock()


def catalog() -> Catalog:
    """A provider stays the same object until its setup changes, so runs share its connections and its turns."""
    current, prices = setups(), _prices()
    with _lock:
        for retired in _connected.keys() - set(current):
            del _connected[retired]
        providers = []
        for setup in current:
            if setup not in _connected:
                _connected[setup] = setup.connect()
            _connected[setup].prices = _prices_on(setup.name, prices)
            providers.append(_connected[setup])
        everything = Catalog([*providers, builtin()], fallback_model())
    chosen = Offer.current().default_model
    if chosen.partition(":")[0] in everything.providers:
        everything.default = chosen
    return everything


async def close_connections() -> None:
    for provider in list(_connected.values()):
        await provider.aclose()


def setups() -> list[Setup]:
    """A stored provider takes the place of the environment's one of the same name."""
    stored = (provider.setup() for provider in StoredProvider.objects.all())
    return list({setup.name: setup for setup in (*environment.setups(), *stored)}.values())


def builtin() -> Builtin:
    return _builtin_in(settings.HOME / "models")


def fallback_model() -> str | None:
    """The default model until an operator chooses one. A key that happens to be in the environment never spends."""
    return settings.STUDIO_MODEL or (None if settings.STUDIO_BASE_URL else f"{Builtin.name}:{DEFAULT_MODEL.name}")


def full_name(target: Target) -> str:
    """`provider:model`, with one spelling for each built-in model."""
    model = find_model(target.model) if target.provider.name == Builtin.name else None
    return f"{Builtin.name}:{model.name}" if model else str(target)


def is_allowed(target: Target, offer: Offer) -> bool:
    if offer.scope == Offer.Scope.PRICED:
        return target.provider.price(target.model, Usage()) is not None
    return offer.scope == Offer.Scope.ANY or full_name(target) in offer.listed


def check_allowed(target: Target) -> None:
    offer = Offer.current()
    if is_allowed(target, offer):
        return
    if offer.scope == Offer.Scope.PRICED:
        raise Invalid(f'Only priced models are on offer, and "{target}" has no price. Ask an operator to give it one.')
    mend = f"Choose from: {', '.join(offer.listed)}." if offer.listed else "Ask an operator to list some models."
    raise Invalid(f'The model "{target}" is not on offer. {mend}')


def allowed_models() -> list[str]:
    """Suggestions for a run form, the default first. Unless an operator lists the models, others may work too."""
    providers, offer = catalog(), Offer.current()
    return [name for name in known_models(providers) if is_allowed(providers.resolve(name), offer)]


def known_models(providers: Catalog) -> list[str]:
    """Every model that has been named in the settings or by a provider. No provider is asked."""
    default = [providers.default] if providers.default else []
    stored = [
        *Offer.current().listed,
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
    return environment.prices() | {str(row): row.price() for row in ModelPrice.objects.all()}


def _prices_on(provider: str, prices: dict[str, Price]) -> dict[str, Price]:
    prefix = f"{provider}:"
    return prices | {name.removeprefix(prefix): price for name, price in prices.items() if name.startswith(prefix)}
