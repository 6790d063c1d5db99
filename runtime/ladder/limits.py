"""How large a ladder, and a run of it, may be."""

from decimal import Decimal

from pydantic import Field

from runtime.ladder.part import Part
from runtime.wire import Usd, omitted_when

MAX_SOURCE_BYTES = 1024 * 1024
MAX_CLONED_BYTES = 4 * MAX_SOURCE_BYTES
MAX_NESTING = 64
MAX_STEPS = 1000
MAX_NODES = 20
MAX_ITEMS = 1000
MAX_DYNAMIC_NODES = 5
MAX_LOOPS = 50
DEFAULT_ROUNDS, MAX_ROUNDS = 8, 50
MAX_DYNAMIC_VALUES = 5_000
MAX_SCHEMA_EXPANSION = 10_000
MAX_SCHEMA_CHECKS = 100_000
MAX_PROMPT_CHARACTERS = 100_000_000
"""Shared evenly by the nodes of a step, or of a group."""
MAX_NODE_PROMPT_CHARACTERS = 16_000_000
MAX_SLATE_FILE_BYTES = 4 * 1024 * 1024
MAX_LOG_CHARACTERS = 128 * 1024 * 1024
"""Of all the text in a run's log, as each event's `size` counts it."""


class Ceilings(Part):
    """One budget for a run and all its children."""

    max_spend: Usd = Field(Decimal(5), ge=0, description="The most a run may cost, in US dollars.")
    max_hops: int = Field(200, ge=1, description="The most steps, recursions and handoffs a run may start.")
    max_llm_calls: int = Field(500, ge=1, description="The most model calls a run may make, retries aside.")
    max_recursion: int = Field(5, ge=0, description="How deep recursion may go.")
    max_tool_calls: int = omitted_when(1000, ge=1, description="The most tool calls and runs of code in a run.")


MAXIMA = Ceilings(max_spend=Decimal(50), max_hops=10_000, max_llm_calls=5_000, max_recursion=20, max_tool_calls=10_000)
