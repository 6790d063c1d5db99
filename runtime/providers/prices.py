"""What a model's tokens cost: the operator's own price, else the one listed in genai-prices."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, ConfigDict, Field

from runtime.providers.port import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice, TieredPrices

MILLION = 1_000_000

Rate = Annotated[Decimal, Field(ge=0, le=MILLION)]


class Price(BaseModel):
    """Dollars per million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: Rate
    output: Rate
    cached: Rate | None = None
    """For input tokens that the provider had cached; the input rate when not given."""

    def of(self, usage: Usage, cached_tokens: int = 0, cache_write_tokens: int = 0) -> Decimal:
        return _charge(usage, cached_tokens, self.input, self.output, self.cached)


@dataclass(frozen=True, slots=True)
class ListedPrice:
    """A model's tariffs over one day.

    The dearest one is charged. A call that is budgeted off-peak may end at the peak, and must not pass its budget.
    """

    tariffs: "tuple[ModelPrice, ...]"

    def of(self, usage: Usage, cached_tokens: int = 0, cache_write_tokens: int = 0) -> Decimal:
        size = usage.prompt_tokens
        written = min(cache_write_tokens, size)
        return max(
            _charge(
                usage,
                cached_tokens,
                _rate(tariff.input_mtok, size),
                _rate(tariff.output_mtok, size),
                _rate(tariff.cache_read_mtok or tariff.input_mtok, size),
            )
            + written * max(_rate(tariff.cache_write_mtok, size) - _rate(tariff.input_mtok, size), Decimal(0)) / MILLION
            + _rate(tariff.requests_kcount, size) / 1000
            for tariff in self.tariffs
        )


def listed_price(price_list: str, model: str) -> ListedPrice | None:
    """Gemini lists its models as `models/NAME`, and takes either form."""
    return _look_up(price_list, model.removeprefix("models/"), datetime.now(UTC).date())


@lru_cache(maxsize=1024)
def _look_up(price_list: str, model: str, day: date) -> ListedPrice | None:
    import genai_prices  # Half a second to import, which runs on local models need not pay.

    try:
        listed = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=price_list).model
    except LookupError:
        return None
    hourly = (listed.get_prices(datetime.combine(day, time(hour), UTC)) for hour in range(24))
    return ListedPrice(tuple({id(tariff): tariff for tariff in hourly}.values()))


def _rate(listed: "Decimal | TieredPrices | None", prompt_tokens: int) -> Decimal:
    if listed is None or isinstance(listed, Decimal):
        return listed or Decimal(0)
    return max([listed.base, *(tier.price for tier in listed.tiers if prompt_tokens > tier.start)])


def _charge(usage: Usage, cached_tokens: int, fresh: Decimal, output: Decimal, cached: Decimal | None) -> Decimal:
    """Cached tokens are part of the prompt's count, and never cost more than fresh ones."""
    saving = 0 if cached is None else min(cached_tokens, usage.prompt_tokens) * (fresh - min(cached, fresh))
    return (usage.prompt_tokens * fresh + usage.completion_tokens * output - saving) / MILLION
