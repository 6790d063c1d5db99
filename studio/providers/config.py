from dataclasses import dataclass, field

from runtime.providers import OpenAICompatible, Preset
from runtime.providers.openai_compatible import parse_base_url


@dataclass(frozen=True, slots=True)
class ProviderConfig:
    """How to reach one provider, whether the environment or an operator set it up."""

    name: str
    preset: Preset
    base_url: str = field(repr=False)
    api_key: str | None = field(repr=False)
    """None when a stored key can no longer be decrypted."""
    output_limit: int | None = None
    calls_at_once: int | None = None
    allowed_params: tuple[str, ...] = ()
    variable: str | None = None
    """The environment variable that it comes from, if one does."""

    @property
    def address(self) -> str:
        """The base URL without the parts that may hold a secret."""
        return str(parse_base_url(self.base_url).copy_with(userinfo=b"", query=None))

    def connect(self) -> OpenAICompatible:
        return OpenAICompatible(
            self.name,
            self.base_url,
            self.api_key,
            preset=self.preset,
            output_limit=self.output_limit,
            calls_at_once=self.calls_at_once,
            allowed_params=self.allowed_params,
        )


def param_names(typed: str) -> tuple[str, ...]:
    return tuple(typed.replace(",", " ").split())
