"""What the fork and replay dialogs can change."""

from playwright.sync_api import expect

from tests.support.run_page import BEST_OF_THREE, RunPage, script


def test_a_fork_changes_a_steps_model_and_limits_and_run_again_keeps_them(page, studio, provider):
    script(provider)
    owner = studio.user()
    overrides = {"answer": {"model": "strong", "maxTokens": 77}}
    view = RunPage(page, owner.finish(owner.save(BEST_OF_THREE), overrides=overrides)["id"])
    view.press("Fork")
    view.dialog.get_by_label("Start again from").select_option("Draft")
    view.dialog.get_by_label("Model").fill("other")
    view.dialog.get_by_label("Candidates").fill("2")
    expect(view.dialog).to_contain_text("Polish will use custom:other. Choose will use custom:strong.")
    view.dialog.get_by_text("Temperature, limits").click()
    view.dialog.get_by_role("group", name="Model for each step").get_by_label("Choose").fill("best")
    for label, value in {"Temperature": "0", "Max tokens": "50", "Spend cap": "0.5"}.items():
        view.dialog.get_by_label(label).fill(value)
    expect(view.dialog).to_contain_text("Choose will use custom:best.")
    view.leave_by("Create fork")
    view.press("Resume")
    view.expect_status("Completed")
    view.leave_by("Run again")
    view.expect_status("Completed")
    options = owner.events(view.run, "pipeline_start")[0]["data"]["options"]
    assert options.items() >= {"model": "custom:other", "temperature": 0, "maxTokens": 50}.items()
    assert (options["budget"]["maxSpend"], list(options["knobs"].values())) == (0.5, [2])
    assert (provider.bodies[-1]["model"], options["overrides"]["answer"]["maxTokens"]) == ("best", 77)


def test_a_replay_offers_the_latest_version_of_a_ladder_that_it_hands_off_to(page, studio, provider):
    owner = studio.user()
    expert = "{ name: Expert, exit: b, steps: [{ id: b, systemPrompt: EXPLAIN }] }"
    target = owner.save(expert)
    router = f"{{ name: Router, exit: a, steps: [{{ id: a, then: {{ jump: {{ ladderId: '{target}' }} }} }}] }}"
    view = RunPage(page, owner.finish(owner.save(router))["id"])
    owner.save(expert.replace("EXPLAIN", "SIMPLIFY"), target.split("/")[1])
    view.press("Replay")
    expect(view.dialog).to_contain_text(f"{target} is now at v2. This run used v1.")
    expect(view.dialog.get_by_label("Ladders it hands off to")).to_have_value("latest")
    view.leave_by("Start replay")
    expect(view.notices.locator("ins")).to_have_text("SIMPLIFY")
    view.leave_by("Replay live")
    assert owner.settle(view.run)["output"] == "simplify"
