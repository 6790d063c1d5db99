"""Warnings, waits and a replay's verdict on the pages."""

from playwright.sync_api import expect

from runtime import events as ev
from tests.browser.test_run_turns import NODE, REPLY, STEP, request, show
from tests.support.browser import assert_accessible
from tests.support.engine import USAGE
from tests.support.outcomes import FLAWED, go_wrong
from tests.support.run_page import RunPage

MATCHED = "Every prompt matched"
ENDED = {"attempts": 1, "usage": USAGE, "cost_usd": 0, "cause": "provider"}
ASK = request(1, ("user", "Why?"))


def test_warnings_show_on_the_run_the_list_and_compare(page, studio, provider):
    owner = studio.user()
    ladder = owner.save(FLAWED)
    clean = owner.finish(ladder, overrides={"z": {"model": "mystery"}})["id"]
    go_wrong(provider)
    view = RunPage(page, run := owner.finish(ladder, temperature=0.5)["id"])
    view.expect_status("Completed with 3 warnings")
    expect(view.inspector).to_contain_text("This answer was cut off")
    expect(view.node("Answer · Node 1: done, cut off")).to_be_visible()
    expect(view.node("Draft · Node 3: done, empty")).to_be_visible()
    assert_accessible(page)
    view.press("Show Draft · Node 2")
    expect(view.inspector).to_contain_text("Reply refused: ")
    expect(view.inspector).to_contain_text("Sent with maxTokens 4,096 · temperature 0.5")

    page.goto(f"/runs/{run}/compare/{clean}")
    expect(page.get_by_role("region", name="Run B")).to_contain_text("Completed with 3 warnings")
    expect(page.get_by_role("region", name="Run A")).to_contain_text("$0.00006 + unpriced")
    page.goto(f"/runs?ladder={ladder}")
    page.get_by_label("With warnings").check()
    expect(page.locator("td.status")).to_have_text(["Completed with 3 warnings"])


def test_a_waiting_node_says_why_and_for_how_long(page, studio, provider):
    at = STEP | {"node_number": 1}
    view = show(
        page,
        studio,
        provider,
        ASK,
        ev.AttemptEnded(**NODE, **ENDED, message="No temperature.", retry_in_ms=0, retry_reason="parameter"),
        ASK.model_copy(update={"attempt": 2}),
        ev.AttemptEnded(**NODE, **ENDED, message="Slow down.", retry_in_ms=12_000, retry_reason="rate_limit"),
        ASK.model_copy(update={"attempt": 3}),
        ev.Token(**at, attempt=3, channel="output", text="Hm</think>"),
        ev.CallProgress(**at, message="p has sent nothing for 15 s."),
        ev.NodeComplete(**NODE, **REPLY, first_token_ms=1, output="4", thinking="Hm"),
    )
    view.node("Frame · Node 1").click()
    expect(view.inspector.locator("details", has_text="Thinking")).to_contain_text("Hm")
    last = studio.user().read(view.run)["lastSeq"] + 10
    view.scrub_to(last - 1)
    expect(view.inspector).to_contain_text("Waiting. p has sent nothing for 15 s.")
    view.scrub_to(last - 4)
    expect(view.inspector).to_contain_text("Rate limited, trying again after 12 s. Slow down.")
    view.scrub_to(last - 5)
    expect(view.button("Frame · Node 1: streaming")).to_be_visible()


def test_a_cut_reply_with_no_warning_in_the_log_is_not_clean(page, studio, provider):
    cut = ev.NodeComplete(**NODE, **REPLY | {"finish_reason": "length"}, first_token_ms=1, output="half")
    end = ev.PipelineComplete(status="completed", output=None, usage=USAGE, cost_usd=0)
    view = show(page, studio, provider, ASK, cut, end)
    view.expect_status("Completed with 1 warning")
    expect(view.notices).to_contain_text('Node 1 of step "frame" was cut off')


def test_a_replay_claims_a_match_only_when_there_is_one(page, studio, provider):
    owner = studio.user()
    recorded = FLAWED + "  - { id: y, systemPrompt: LAST }"
    run = owner.finish(owner.save(recorded))["id"]

    def notices(source=None, **options):
        replay = owner.act(run, "replay", ladder=source and owner.save(source), **options)
        return RunPage(page, replay["id"]).notices

    expect(notices()).to_contain_text(MATCHED)
    expect(notices(recorded.replace("nodes: 3", "nodes: 2"))).to_contain_text("did not make is Draft, node 3")
    expect(notices(recorded.replace("exit: z", "exit: y"))).to_contain_text("The answer differs")
    provider.on("OTHER", 401)
    live = notices(recorded.replace("ANSWER", "OTHER"), live=True)
    expect(live).to_contain_text("The original run completed, but this replay failed. 1 call went to the model.")
    expect(live).not_to_contain_text(MATCHED)
