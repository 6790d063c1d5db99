"""Structured output, items, code and declared inputs, on the run page and in what it starts."""

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone
from tests.support.run_page import RunPage

SUPPORT = r"""
name: Support reply
exit: reply
defaults: { model: cheap, messageFormat: chat }
inputs:
  ticket: { type: string }
  order: { type: object, default: {} }
  limit: { type: [integer, "null"], default: null }
steps:
  - id: classify
    timeline: circle
    temperature: 0
    params: { seed: 7 }
    history: true
    examples: [{ user: "Ticket: Hello", assistant: '{"asks": []}' }]
    fields: [{ name: Ticket, type: text, from: input.ticket }]
    systemPrompt: List what the customer asks for.
    output:
      schema: { type: object, required: [asks], properties: { asks: { type: array } } }
  - id: draft
    timeline: circle
    forEach: { from: { stepId: classify }, path: asks }
    fields: [{ name: Ask, type: item, extract: "a (.*)" }]
    systemPrompt: Answer this one point.
  - id: reply
    timeline: circle
    type: code
    fields: [{ name: Parts, type: multi_ingest, from: [{ stepId: draft }] }]
    code: |
      print(len(fields["Parts"]), "parts")
      "\n\n".join(fields["Parts"])
"""
WIDE = """
name: Wide
exit: end
inputs: { numbers: { type: array } }
steps:
  - { id: share, type: code, forEach: input.numbers, fields: [{ name: N, type: item }], code: '60 // int(fields["N"])' }
  - { id: end, type: code, code: '"Done"' }
"""
MESSAGES = [{"role": role, "content": role[:4]} for role in ("system", "user", "assistant", "user")]
INPUTS = {"ticket": "12", "order": {"id": 2**63 + 1, "2": 1.0}}


def support_run(studio, provider, **options):
    provider.on(["List what", "does not satisfy"], 'Sorry: {"asks": ["a refund", "a label"]}')
    provider.on("List what", '{"wants": 2}')
    provider.on("Ask: refund", "It is on its way.")
    provider.on("Ask: label", "Here is your label.")
    owner = studio.user()
    return owner.finish(owner.save(SUPPORT), "", messages=MESSAGES, inputs=INPUTS, **options)["id"]


def open_node(view, step):
    start = next(e["seq"] for e in view.events if e["type"] == "step_start" and e["data"]["stepId"] == step)
    view.page.goto(f"/runs/{view.run}?node={start}.1")
    return view.inspector


def test_each_kind_of_node_shows_what_it_was_given_and_runs_again_the_same(page, studio, provider):
    owner = studio.user()
    view = RunPage(page, support_run(studio, provider))
    view.events = owner.events(view.run)
    expect(view.meters).to_contain_text("Calls 4 of")

    panel = open_node(view, "classify")
    expect(panel).to_contain_text("temperature 0 · seed 7 · response format json_schema")
    notes = panel.locator(".role").evaluate_all("roles => roles.map(role => role.dataset.note ?? '')")
    assert notes == ["", "example", "example", "history", "history", "", "rejected", "repair"]
    expect(panel.locator(".part", has_text="Rejected reply 1")).to_contain_text('{"wants": 2}That reply does not')
    expect(panel.get_by_role("group").filter(has_text="What the model said")).to_contain_text("Sorry: {")
    expect(open_node(view, "draft")).to_contain_text("this node's item · extract a (.*)")
    view.tab("All nodes of step")
    expect(panel).to_contain_text("One node for each item of classify · path asks · 2 items")
    expect(open_node(view, "reply")).to_contain_text("Printed2 parts")
    expect(panel).to_contain_text("Parts 2: Here is your label.")
    expect(panel).not_to_contain_text("$")
    assert_accessible(page)

    view.leave_by("Run again")
    view.expect_status("Completed")
    first, again = view.events[0]["data"], owner.events(view.run)[0]["data"]
    assert again["inputs"] | {"systemTime": ""} == first["inputs"] | {"systemTime": ""}
    assert (again["options"], again["history"]) == (first["options"], first["history"])


def test_a_fork_keeps_its_settings_and_is_compared(page, studio, provider):
    override = {"reasoningEffort": "low", "params": {"top_p": 0.5}}
    view = RunPage(page, parent := support_run(studio, provider, overrides={"draft": override}))
    view.events = studio.user().events(parent)
    open_node(view, "draft")
    view.press("Fork from here")
    expect(view.dialog.get_by_label("Model", exact=True)).to_have_attribute("placeholder", "cheap")
    view.dialog.get_by_text("Temperature, limits").click()
    view.dialog.get_by_label("Temperature").fill("1")
    view.dialog.get_by_role("group", name="Model for each step").get_by_label("draft").fill("other")
    expect(view.dialog).to_contain_text("will use custom:other")
    view.leave_by("Create fork")
    view.press("Edit instruction")
    view.debugger.get_by_label("Instruction").fill("Answer this one point kindly.")
    view.press("Save edit")
    expect(view.next_prompt.locator("ins")).to_contain_text("kindly")
    view.press("Step")
    expect(view.debugger).to_contain_text("Runs Python, and calls no model")
    expect(view.button("Edit instruction")).to_have_count(0)
    view.press("Edit output")
    view.inspector.get_by_role("textbox", name="Output").fill("Refunded.")
    view.press("Save edit")
    expect(view.next_prompt).to_contain_text("Parts 1: Refunded.")
    view.press("Resume")
    view.expect_status("Completed")
    assert provider.bodies[-1].items() >= {"model": "other", "reasoning_effort": "low", "top_p": 0.5}.items()

    fork = view.run
    RunPage(page, studio.user().act(fork, "replay", live=True)["id"])
    expect(view.notices).to_contain_text("No call went to the model. 4 calls reused")

    page.goto(f"/runs/{parent}/compare/{fork}")
    first = page.locator("#first-difference")
    expect(first).to_contain_text("different model, settings, prompt")
    expect(first.get_by_role("row", name="temperature")).to_contain_text("not set1")
    expect(first.locator("details ins").first).to_contain_text("kindly")
    expect(page.get_by_role("article").last).to_contain_text("different fields, output")


def test_a_wide_step_shows_a_page_of_nodes_and_leads_to_the_failed_one(page, studio):
    owner = studio.user()
    numbers = [*range(44, -1, -1)]
    run = owner.finish(owner.save(WIDE), inputs={"numbers": numbers}, breakpoints=[{"stepId": "share"}])
    view = RunPage(page, run["id"])
    expect(view.debugger).to_contain_text("Showing 20 of 45 nodes")
    assert run["model"] is None  # All its steps are code.
    view.press("Step")
    view.expect_status("Paused before end")
    view.tab("All nodes of step")
    expect(view.inspector.locator(".pane")).to_have_count(40)
    view.inspector.get_by_label("Nodes to show").select_option("1 failed")
    expect(view.inspector.locator(".pane")).to_have_count(1)
    expect(view.inspector.locator(".pane")).to_contain_text("Line 1: ZeroDivisionError")
    assert_fits_a_phone(page)
