"""The available providers, and how a model's name picks one."""

from collections.abc import Iterable
from dataclasses import dataclass

from runtime.providers.port import Provider


class UnknownProviderError(LookupError):
    """A model was named on a provider that is not set up."""


@dataclass(frozen=True, slots=True)
class Target:
    provider: Provider
    model: str

    def __str__(self) -> str:
        return f"{self.provider.name}:{self.model}"


class Catalog:
    """`default` is the model of a run that names none: `provider:model`, or a model of the first provider."""

    def __init__(self, providers: Iterable[Provider], default: str | None = None) -> None:
        self.providers = {provider.name: provider for provider in providers}
        self.default = default

    def resolve(self, name: str | None = None) -> Target:
        """`model` runs on the default provider, `provider:model` on that one, and None is the default model."""
        name = name or self.default
        if not name:
            raise UnknownProviderError("No model is named. Name one for this run, or set STUDIO_MODEL.")
        provider, model = self._split(name)
        return Target(provider or self.default_provider, model)

    @property
    def default_provider(self) -> Provider:
        return self._split(self.default or "")[0] or next(iter(self.providers.values()))

    async def aclose(self) -> None:
        for provider in self.providers.values():
            await provider.aclose()

    def _split(self, name: str) -> tuple[Provider | None, str]:
        prefix, colon, model = name.partition(":")
        return (self.providers[prefix], model) if colon and prefix in self.providers else (None, name)
