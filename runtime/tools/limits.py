"""The limits that every sandbox shares, and how a result is formatted for a model."""

from runtime.ladder.wording import shorten
from runtime.providers.text import storable
from runtime.tools.port import ToolOutput

MAX_CODE_CHARACTERS = 100_000
MAX_PRINTED_BYTES = 1_000_000
MAX_RESULT_CHARACTERS = 100_000
_PRINTED_BEFORE_AN_ENDING = 16_000

CODE_TOO_LONG = ToolOutput(f"The code has more than {MAX_CODE_CHARACTERS:,} characters. Send less.", is_error=True)


def result_text(printed: str, ending: str = "") -> str:
    """What was printed, then the value or error. Long printing is cut so that the model still sees the ending."""
    if printed and ending:
        printed = shorten(printed.removesuffix("\n"), _PRINTED_BEFORE_AN_ENDING) + "\n"
    return storable(shorten(printed + ending, MAX_RESULT_CHARACTERS))


def stopped(printed: str, reason: str) -> ToolOutput:
    return ToolOutput(result_text(printed, f"{reason} Nothing that it changed was kept."), is_error=True, stopped=True)
