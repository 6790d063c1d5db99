"""The servers we know by name. They all speak one protocol, so what sets them apart is data."""

from dataclasses import dataclass
from typing import Literal

LimitParameter = Literal["max_tokens", "max_completion_tokens"]

DEFAULT_OUTPUT_LIMIT = 4096
HOSTED_OUTPUT_LIMIT = 32_000
_UNBOUNDED_REASONING = (
    "xAI does not count reasoning against the output limit, so a call can cost more than was reserved for it, and a "
    "run can pass its spend cap by the calls that were in flight."
)


@dataclass(frozen=True, slots=True)
class Preset:
    name: str
    label: str
    base_url: str
    key_variable: str | None = None
    """The environment variable that switches a hosted provider on."""
    price_list: str | None = None
    """The provider's id in genai-prices. Without one, only the operator's prices apply."""
    limit_parameter: LimitParameter = "max_tokens"
    stream_options: bool = True
    calls_at_once: int = 64
    caution: str | None = None
    """What an operator should know before relying on it."""

    @property
    def output_limit(self) -> int:
        """For a call that sets none. A hosted reasoning model can think for thousands of tokens before it answers."""
        return HOSTED_OUTPUT_LIMIT if self.key_variable else DEFAULT_OUTPUT_LIMIT


CUSTOM = Preset("custom", "Any OpenAI-compatible server", "", calls_at_once=1024)

PRESETS = {
    preset.name: preset
    for preset in (
        Preset("openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "openai", "max_completion_tokens"),
        Preset("anthropic", "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic"),
        Preset(
            "gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "google"
        ),
        Preset("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"),
        Preset("groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "groq", "max_completion_tokens"),
        Preset("deepseek", "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "deepseek"),
        Preset("mistral", "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral", stream_options=False),
        Preset("xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY", "x-ai", caution=_UNBOUNDED_REASONING),
        # Local servers queue what they cannot run, in silence that would count against the idle timeout.
        Preset("ollama", "Ollama", "http://localhost:11434/v1", calls_at_once=4),
        Preset("llamacpp", "llama.cpp", "http://localhost:8080/v1", calls_at_once=4),
        Preset("vllm", "vLLM", "http://localhost:8000/v1"),
        Preset("lmstudio", "LM Studio", "http://localhost:1234/v1", calls_at_once=4),
        CUSTOM,
    )
}
