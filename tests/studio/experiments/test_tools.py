import pytest

from tests.studio.experiments.plans import result, start, trials
from tests.support.provider import calling
from tests.support.shop import Shop
from tests.support.studio import Studio

AGENT = "{ name: Agent, exit: a, steps: [{ id: a, tools: [shop.*], systemPrompt: HELP }] }"
CALLS = calling(("shop__get_order", {"order_id": "A"}), ("shop__refund", {"order_id": "A", "cents": 5}))


def test_tools_with_effects_run_only_when_live_and_unconfirmed(tmp_path, provider):
    provider.on("was not run", "told")
    provider.on("HELP", [CALLS], [CALLS], "refunded")
    shop = Shop(tmp_path)
    with Studio(tmp_path, provider, STUDIO_MCP_CONFIG=shop.write_config()) as studio:
        owner = studio.user()
        address = start(owner, AGENT, cases=1, variants=[{"name": "a"}, {"name": "b"}])
        assert result(owner, address)["sharedCalls"] == 2
        assert [trial["output"] for trial in trials(owner, address)] == ["told"] * 2
        assert "refund" not in str(shop.calls())

        with pytest.raises(AssertionError, match=r"422.*need confirming"):
            start(owner, AGENT, tools="live")
        shop.write_config(confirm="never")
        result(owner, address := start(owner, AGENT, cases=1, tools="live"))
        assert (trials(owner, address)[0]["output"], str(shop.calls()).count("refund")) == ("refunded", 1)
