"""Events that no ladder on the scripted provider causes, appended to a real run's log on its way to the page."""

import json

from playwright.sync_api import expect

from runtime import events as ev
from tests.support.engine import USAGE
from tests.support.run_page import RunPage, paused_before

STEP = {"loop_index": 0, "step_id": "frame", "visit": 1}
NODE = STEP | {"node_number": 1, "provider": "p", "model": "m"}
REPLY = {"attempts": 1, "usage": USAGE, "cost_usd": 0.25, "finish_reason": "stop", "duration_ms": 5}


def request(turn, *messages, fields=()):
    messages = [ev.Message(role=role, content=content) for role, content in messages]
    return ev.NodeStart(**NODE, turn=turn, attempt=1, max_tokens=9, worst_case_usd=1, messages=messages, fields=fields)


def show(page, studio, provider, *payloads):
    run = paused_before("frame", studio, provider, page).run
    events = studio.user().events(run)
    resumed = ev.PipelineResumed(**STEP, reason="resumed")
    for data in (resumed, ev.StepStart(**STEP, name="Frame", step_type="normal"), *payloads):
        events.append(json.loads(ev.Event(len(events) + 1, run, run, events[-1]["at"], data).to_json()))
    page.route_web_socket("**/ws/runs/**", lambda socket: socket.send(json.dumps({"events": events})))
    return RunPage(page, run)


def test_a_second_turn_is_a_call_and_not_a_retry(page, studio, provider):
    opening = [("system", "Be 🙂."), ("user", "Question: why?")]
    fields = [ev.FieldSpan(name="Question", label="Question", start=10, end=14, origins=[], message=1)]
    view = show(
        page,
        studio,
        provider,
        request(1, *opening, fields=fields),
        ev.TurnComplete(**NODE, **REPLY, first_token_ms=1, output="Hm", follow_up=[ev.Message(content="Again.")]),
        request(2, *opening, ("assistant", "Hm"), ("user", "Again."), fields=fields),
        ev.NodeComplete(**NODE, **REPLY, first_token_ms=1, turn=2, output="Starch."),
    )
    view.node("Frame · Node 1").click()
    expect(view.button("Frame · Node 1: done")).to_be_visible()
    expect(view.meters).to_contain_text("Spend $0.50")
    expect(view.meters).to_contain_text("Calls 2 of")
    expect(view.inspector).to_contain_text("20 in · 10 out · $0.50 · 10 ms · first token 1 ms · 2 turns")
    prompt = view.inspector.locator(".prompt")
    assert prompt.text_content() == "[system]\nBe 🙂.\n\n[user]\nQuestion: why?\n\n[assistant]\nHm\n\n[user]\nAgain."
    expect(prompt.locator("bdi")).to_have_text("why?")
    view.tab("Waterfall")
    expect(page.locator("#waterfall-rows .call").last).to_contain_text("turn 2")


def test_the_download_bar_shows_the_fraction(page, studio, provider):
    progress = ev.CallProgress(**STEP, node_number=1, message="Downloading the model", fraction=0.25)
    view = show(page, studio, provider, request(1, ("user", "Hello")), progress)
    expect(view.notices.get_by_role("progressbar")).to_have_attribute("value", "0.25")
