"""The fault run's tools: a ladder that refunds orders, and the person who settles each call that a kill cut off."""

from collections import Counter
from contextlib import suppress

import psutil

from tests.support.studio import body_of

CENTS = 500
LADDER = """
name: Refunds under fire
exit: answer
slates:
  - title: Memory
    folders: [{name: notes, files: [{name: notes.md, init: blank}]}]
steps:
  - id: choose
    fields: [{name: Text, type: text, from: input.context}]
  - id: pay
    type: tool
    tool: shop.refund
    fields:
      - {name: order_id, type: ingest, from: {stepId: choose}, path: order}
      - {name: cents, type: ingest, from: {stepId: choose}, path: cents}
  - id: agent
    nodes: 2
    tools: [shop.get_order, shop.refund]
    systemPrompt: USE THE SHOP
    fields:
      - {name: Chosen, type: ingest, from: {stepId: choose}}
      - {name: Paid, type: ingest, from: {stepId: pay}}
      - {name: Node, type: nodeInfo}
  - id: answer
    fields: [{name: Agents, type: multi_ingest, from: [{stepId: agent}]}]
    then: {write: {to: {slate: Memory, folder: notes, file: notes.md}, from: output}}
"""
REFUNDS_PER_RUN = 3


def calls_for(prompt, order):
    """What the model asks for: two tools in an agent's first turn, and otherwise none."""
    if "USE THE SHOP" not in prompt or "holds a teapot" in prompt:
        return []
    return [("shop__get_order", {"order_id": order}), ("shop__refund", {"order_id": order, "cents": CENTS})]


def is_refunding(events):
    """Whether a refund has started, and has neither a result nor a request."""
    latest = {event["data"]["callId"]: event for event in events if event["data"].get("tool") == "shop.refund"}
    return any(event["type"] == "tool_call" for event in latest.values())


class Clerk:
    """Answers a request as a person would, by looking in the shop's books."""

    def __init__(self, caller, shop):
        self._caller, self._shop, self._old_shops = caller, shop, []

    def note_shops_of(self, server):
        """Call it before a kill. The server's shop outlives it for a moment, and may yet make a refund."""
        for child in psutil.Process(server.pid).children():
            with suppress(psutil.NoSuchProcess):
                if child.cmdline()[-1:] == self._shop.entry()["args"][-1:]:
                    self._old_shops.append(child)

    def answer(self, run):
        """Leaves the requests open while the books can still change."""
        self._old_shops = list(filter(_is_alive, self._old_shops))
        if self._old_shops:
            return
        for request in body_of(self._caller.get("/api/inbox", params={"runId": run}))["requests"]:
            assert request["reason"] == "outcome_unknown", request
            happened = _line_for(request) in self._shop.calls()
            answer = {"text": f"Refunded {CENTS} cents."} if happened else {"runAgain": True}
            self._caller.act(run, "answer", requestId=request["requestId"], **answer)


def check(logs, books):
    """Fails on a broken guarantee, and otherwise returns the figures. `logs` has the events of each refunding run."""
    refunds, lookups = [], []
    for events in logs:
        calls = _by_call(events)
        assert sum(call[0]["data"]["tool"] == "shop.refund" for call in calls) == REFUNDS_PER_RUN
        for call in calls:
            (refunds if call[0]["data"]["tool"] == "shop.refund" else lookups).append(call)

    asked_for = Counter(_line_for(call[0]["data"]) for call in refunds)
    made = Counter(line for line in books if line.startswith("refund "))
    assert len(asked_for) == len(refunds), "Two calls had the same order."
    assert not made - asked_for, f"Made twice, or never asked for: {made - asked_for}"
    assert not asked_for - made, f"Lost: {asked_for - made}"

    endings, repeats = Counter(), 0
    for call in refunds:
        *cut_off, last = _attempts(call)
        assert all(each == ["request_opened", "run again"] for each in cut_off), call
        assert last in (["tool_result"], ["request_opened", "by hand", "tool_result"]), call
        endings.update({"again": len(cut_off), "by hand": "by hand" in last})
    for call in lookups:
        *cut_off, last = _attempts(call)
        assert not any(cut_off), call
        assert last == ["tool_result"], call
        repeats += len(cut_off)
    return {
        "refunds, each made exactly once": len(refunds),
        "refunds cut off, all put to a person": endings.total(),
        "of those, already made and answered by hand": endings["by hand"],
        "of those, not made and run again": endings["again"],
        "read-only calls": len(lookups),
        "read-only calls cut off and repeated without asking": repeats,
    }


def _by_call(events):
    """Each call's events, with its requests and their answers."""
    calls, call_of = {}, {}
    for event in events:
        data = event["data"]
        if event["type"] == "request_opened":
            call_of[data["requestId"]] = data["callId"]
        if event["type"] in ("tool_call", "tool_result", "request_opened", "request_answered"):
            calls.setdefault(data.get("callId") or call_of[data["requestId"]], []).append(event)
    return list(calls.values())


def _attempts(call):
    """For each start of a call, what followed it."""
    attempts = []
    for event in call:
        if event["type"] == "tool_call":
            attempts.append([])
        elif event["type"] == "request_answered":
            attempts[-1].append("run again" if event["data"].get("runAgain") else "by hand")
        else:
            attempts[-1].append(event["type"])
    return attempts


def _line_for(call):
    return "refund {order_id} {cents}".format_map(call["arguments"])


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
