from datetime import UTC, datetime
from decimal import Decimal

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from runtime.providers import PRESETS, OpenAICompatible, Price, Usage

HOSTED = [preset for preset in PRESETS.values() if preset.price_list]


def client(preset, **prices):
    return OpenAICompatible(preset, "http://unused.invalid/v1", preset=PRESETS[preset], prices=prices)


def listed(price_list, model, prompt, completion, cached, hour):
    usage = genai_prices.Usage(input_tokens=prompt, output_tokens=completion, cache_read_tokens=cached)
    at = datetime.now(UTC).replace(hour=hour, minute=0)
    return genai_prices.calc_price(usage, model, provider_id=price_list, genai_request_timestamp=at).total_price


def test_the_operators_price_wins():
    priced = client("openai", o3=Price(input=1, output=2))
    assert priced.price("o3", Usage.of(10, 5)) == Decimal("0.00002")


def test_cached_tokens_are_charged_once_and_never_dearer():
    usage = Usage.of(1_000_000, 0)
    assert Price(input=4, output=0, cached=1).of(usage, 500_000) == Decimal("2.5")
    assert Price(input=4, output=0, cached=1).of(usage, 9_000_000) == 1
    assert Price(input=4, output=0, cached=9).of(usage, 500_000) == 4
    assert Price(input=4, output=0).of(usage, 500_000) == 4


@pytest.mark.parametrize("preset", ["custom", "ollama", "llamacpp", "vllm", "lmstudio"])
def test_a_local_model_never_gets_the_hosted_price(preset):
    assert client(preset).price("gpt-4o", Usage.of(10, 5)) is None


def test_an_unknown_model_is_unpriced():
    assert client("openai").price("no-such-model", Usage.of(10, 5)) is None


@pytest.mark.parametrize(("preset", "model"), [("openai", "gpt-4o"), ("gemini", "gemini-2.5-pro")])
@pytest.mark.parametrize("prompt", [1000, 300_000])
def test_listed_prices_agree_with_the_list(preset, model, prompt):
    expected = listed(PRESETS[preset].price_list, model, prompt, 500, 200, hour=0)
    assert client(preset).price(model, Usage.of(prompt, 500), 200) == expected > 0


def test_off_peak_discounts_are_not_counted_on():
    dearest = max(listed("deepseek", "deepseek-chat", 1000, 500, 0, hour) for hour in range(24))
    assert client("deepseek").price("deepseek-chat", Usage.of(1000, 500)) == dearest


@pytest.mark.parametrize("preset", HOSTED, ids=lambda preset: preset.name)
def test_a_worst_case_is_never_below_the_real_cost(preset):
    [price_list] = [provider for provider in get_snapshot().providers if provider.id == preset.price_list]
    hosted = client(preset.name)
    prices = [
        (hosted.price(model.id, Usage.of(250_000, 4096)), hosted.price(model.id, Usage.of(60_000, 4096), 30_000))
        for model in price_list.models[:40]
    ]
    assert any(worst for worst, _ in prices)
    assert all(worst >= real for worst, real in prices if worst is not None)
