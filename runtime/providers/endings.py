"""How a reply ended. Providers spell it in many ways; everything else in the studio reads only these six words."""

from typing import Literal

ReplyEnding = Literal["whole", "cut", "refused", "filtered", "interrupted", "empty"]

_FINISH_REASONS: dict[ReplyEnding, tuple[str, ...]] = {
    "cut": ("length", "max_tokens", "model_length", "model_context_window_exceeded"),
    "refused": ("refusal",),
    "filtered": ("content_filter", "safety", "recitation", "prohibited_content", "blocklist", "spii", "sensitive"),
    "interrupted": ("error", "abort", "cancelled", "timeout", "network_error", "insufficient_system_resource"),
}
_ENDINGS = {reason: ending for ending, reasons in _FINISH_REASONS.items() for reason in reasons}


def ending_of(finish_reason: str, output: str) -> ReplyEnding:
    # Gemini may add the filter's name, as in "content_filter: PROHIBITED_CONTENT".
    reason = finish_reason.lower().partition(":")[0]
    return _ENDINGS.get(reason) or ("whole" if output.strip() else "empty")
