"""The run page offers only what the server allows, and says only what is true."""

import re

from playwright.sync_api import expect

from studio.figures import duration
from tests.support.run_page import BEST_OF_THREE, RunPage, paused_before, script
from tests.support.studio import body_of

LOOPS = """
name: Loops
exit: b
knobs: { rounds: { name: Rounds, type: loops, input: numerical, default: 3, min: 1, max: 5 } }
slates: [{ title: Notes, folders: [{ name: f, files: [{ name: a.md, init: one }, { name: b.md, init: two }] }] }]
steps: [{ id: a, systemPrompt: FIRST }, { id: b, systemPrompt: SECOND }]
"""


def test_what_would_be_refused_says_why(page, studio, provider):
    view, owner = paused_before("judge", studio, provider, page), studio.user()
    page.locator("summary", has_text="Export").click()
    view.button("Run trace").click(force=True)
    expect(page.locator("#toasts")).to_contain_text("It has a run trace once it ends")
    view.more("Share")
    view.more("Stop sharing")
    expect(page.locator("#toasts")).to_contain_text("No longer shared")
    view.press("Resume")
    view.expect_status("Completed")
    expect(page.locator("h1 a")).to_be_visible()

    name = owner.read(view.run)["ladder"].split("/")[1]
    body_of(owner.delete(f"/api/ladders/{name}"))
    owner.save(LOOPS, name)
    view.press("Run again")
    expect(page.locator("#toasts")).to_contain_text("ladder has been deleted")
    expect(view.button("Run again")).to_be_disabled()
    expect(page.locator("h1 a")).to_have_count(0)


def test_a_replay_offers_no_pause(page, studio, provider):
    owner, hold = studio.user(), provider.hold()
    provider.on("CHANGED", [hold, "late"])
    ladder = owner.save(LOOPS)
    run = owner.finish(ladder)["id"]
    owner.save(LOOPS.replace("SECOND", "CHANGED"), ladder.split("/")[1])
    view = RunPage(page, owner.act(run, "replay", ladder=ladder, live=True)["id"])
    expect(view.button("Abort")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("^(Pause|Step|Breakpoint)"))).to_have_count(0)
    expect(view.debugger).to_be_hidden()
    hold.release()
    view.expect_status("Completed")


def test_run_again_asks_which_version_and_drops_a_lost_breakpoint(page, studio, provider):
    view, owner = paused_before("answer", studio, provider, page), studio.user()
    renamed = BEST_OF_THREE.replace("exit: answer", "exit: last").replace("id: answer", "id: last")
    owner.save(renamed, owner.read(view.run)["ladder"].split("/")[1])
    view.more("Run again")
    expect(view.dialog.get_by_label("Ladder version")).to_have_value("")
    view.dialog.get_by_label("Ladder version").select_option("v2 (latest)")
    expect(view.dialog).to_contain_text("lacks them: the breakpoint before answer")
    view.leave_by("Start run")
    view.expect_status("Completed")
    assert owner.read(view.run)["version"] == 2


def test_edits_fit_a_step_that_recursed_and_a_dynamic_one(page, studio, provider):
    source = """
    name: Odd steps
    exit: do
    steps:
      - id: plan
        nodes: 2
        fields: [{ name: Number, type: nodeInfo }]
        systemPrompt: PLAN
        if: { contains: Count }
        recursion: { maxDepth: 1 }
      - { id: do, dynamic: true, timeline: circle }
    """
    provider.on(["PLAN", "Number: 2"], "no")
    provider.on(["PLAN"], '{"systemPrompt": "Count the sheep."}')
    provider.on("sheep", '{"systemPrompt": "Count them again."}')
    owner = studio.user()
    view = RunPage(page, owner.start(owner.save(source), breakpoints=[{"stepId": "do"}]))
    view.expect_status("depth 1")
    view.press("Resume")
    expect(view.next_prompt).to_contain_text("Count them again.")
    view.press("Edit instruction")
    expect(view.debugger.get_by_role("textbox", name="Instruction")).to_have_value("Count them again.")
    view.node("Node 2: pruned").first.click()
    expect(view.inspector).to_contain_text("Pruned")
    expect(view.button("Revive node")).to_have_count(0)


def test_one_working_time_is_on_every_page(page, studio, provider):
    view, owner = paused_before("judge", studio, provider, page), studio.user()
    view.press("Resume")
    view.expect_status("Completed")
    parent = view.run
    view.press("Fork")
    view.leave_by("Create fork")
    view.press("Resume")
    view.expect_status("Completed")
    fork = view.run
    for run, side in ((parent, "Run A"), (fork, "Run B")):
        time = duration(owner.read(run)["workingMs"])
        page.goto(f"/runs/{run}")
        expect(page.locator("#facts")).to_contain_text(f"Working time {time}")
        page.goto("/runs")
        expect(page.locator(f"[data-run={run}] .duration")).to_have_text(time)
        page.goto(f"/runs/{parent}/compare/{fork}")
        expect(page.get_by_role("region", name=side)).to_contain_text(f"Working time{time}")


def test_the_fork_dialog_follows_typing_and_ceilings_and_the_fork_numbers_its_loops(page, studio, provider):
    owner = studio.user()
    ladder = owner.save(LOOPS)
    view = RunPage(page, owner.finish(ladder, budget={"maxLlmCalls": 1})["id"])
    view.press("Fork")
    view.dialog.get_by_label("Start again from").select_option(index=1)
    expect(view.dialog).to_contain_text('would stop at this step. Step "b" would pass maxLlmCalls')

    view = RunPage(page, owner.finish(ladder)["id"])
    view.press("Fork")
    expect(view.dialog).to_contain_text("costs at most")
    view.dialog.get_by_label("Model", exact=True).press_sequentially("other")
    expect(view.dialog).to_contain_text("model is unpriced")
    view.dialog.get_by_label("Rounds").fill("1")
    view.leave_by("Create fork")
    expect(view.timeline.locator(".fold b")).to_have_text([f"Loop {number} of 3" for number in (1, 2, 3)])


def test_the_second_click_of_a_double_click_does_not_pause(page, studio, provider):
    hold = provider.hold()
    provider.on("JUDGE", [hold, "5"])
    view = paused_before("judge", studio, provider, page)
    view.press("Resume")
    expect(view.button("Pause")).to_be_enabled()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    hold.release()
    view.expect_status("Completed")


def test_the_address_holds_the_file_and_tabs_and_the_slider_stays_put(page, studio, provider):
    script(provider)
    owner = studio.user()
    view = RunPage(page, owner.finish(owner.save(LOOPS), "", inputs={"topic": "rye bread"})["id"])
    expect(page.locator("#input")).to_have_text("topic: rye bread")
    slider = page.get_by_role("slider", name="Moment")
    place = slider.bounding_box()
    for step in reversed(owner.events(view.run, "step_start")):
        view.scrub_to(step["seq"])
        expect(page.locator(".position")).to_contain_text(f"event {step['seq']} of")
        assert slider.bounding_box() == place
    view.slate.get_by_label("Slate file").select_option(index=1)
    view.tab("Answer")
    page.wait_for_url(re.compile("panel=answer"))
    page.reload()
    expect(view.slate.locator("pre")).to_have_text("two")
    expect(page.get_by_role("tab", name="Answer")).to_have_attribute("aria-selected", "true")
    assert slider.bounding_box() == place
