"""The fault run: kill -9 a busy server at random moments, then check that nothing was lost or done twice.

python -m tests.faults.kills --kills 200 --seed 1
"""

import argparse
import hashlib
import json
import os
import random
import statistics
import tempfile
import threading
import time
from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import pytest
from websockets.exceptions import WebSocketException

from tests.faults import refunds, takeovers
from tests.support.provider import Hold, ScriptedServer, calling, chunk, ending
from tests.support.shop import SLOW_SECONDS, Shop
from tests.support.studio import Studio, body_of, until

RUNS_AT_ONCE = 3
SHARE_DURING_A_REFUND = 0.2
SHARE_WITH_ALL_TRIALS = 0.3
MAX_RECOVERY_SECONDS = 15
MAX_TAKEOVER_SECONDS = 10
CRASHES_BEFORE_PROBATION = 2
LADDER = """
name: Under fire
exit: answer
slates:
  - title: Memory
    folders: [{name: notes, files: [{name: notes.md, init: blank}]}]
steps:
  - id: draft
    nodes: 4
    fields:
      - {name: Text, type: text, from: input.context}
      - {name: Node, type: nodeInfo}
    slateWrite:
      to: {slate: Memory, folder: notes}
      match: {type: object, required: [note]}
      field: note
  - id: chain
    type: sequential
    nodes: 2
    fields:
      - {name: Draft, type: multi_ingest, from: [{stepId: draft}]}
      - {name: Before, type: ingest, from: {stepId: chain, nodeRef: previous}, skipFirstNode: true}
  - id: deepen
    fields: [{name: Chain, type: ingest, from: {stepId: chain}}]
    recursion: {maxDepth: 1}
  - id: answer
    fields:
      - {name: Deeper, type: ingest, from: {stepId: deepen}}
      - {name: Notes, type: slateRead, from: {slate: Memory, folder: notes, file: notes.md}}
    then: {write: {to: {slate: Memory, folder: notes, file: notes.md}, from: output}}
"""


class Callback(Hold):
    """A piece of a reply at which the provider calls a function."""

    def __init__(self, action):
        self.stall = action


@dataclass
class Attempt:
    at: float
    kills_before: int
    answered_in_full: bool = False


class Watcher(threading.Thread):
    """A client that follows one run through every restart, and keeps what it was shown."""

    def __init__(self, caller, ladder, text):
        super().__init__(daemon=True)
        self.caller, self.ladder, self.text, self.shown = caller, ladder, text, []
        self.id = caller.start(ladder, text, slateScope=text)
        self.kills = 0
        self.start()

    def run(self):
        while True:
            with suppress(OSError, WebSocketException):
                for event in self.caller.watch(self.id, after=len(self.shown)):
                    self.shown.append(event)
                return
            time.sleep(0.1)

    @property
    def saw_a_pause(self):
        """With no resume since."""
        changes = (event["type"] for event in self.shown[::-1] if event["type"] in ("step_paused", "pipeline_resumed"))
        return next(changes, None) == "step_paused"

    def first_event_since(self, moment):
        return next((at for event in self.shown if (at := time_of(event)) >= moment), None)


class FaultRun:
    def __init__(self, studio, provider, shop, seed):
        self.studio, self.provider, self.shop, self.random = studio, provider, shop, random.Random(seed)
        self.owner = studio.user()
        self.plain_ladder, self.refund_ladder = self.owner.save(LADDER), self.owner.save(refunds.LADDER)
        self.clerk = refunds.Clerk(self.owner, shop)
        self.watchers, self.attempts = [], defaultdict(list)
        self.kills = self.resumes = 0
        self.start_seconds, self.recovery_seconds, self.trial_seconds = [], [], []
        self._next_holds = deque()  # One for each coming call: a hold, or None to let it finish.
        provider.on("", self._reply)

    def kill(self, times):
        """Kill and restart the server at random moments. Some are chosen to fall in a refund, or in its start."""
        while self.kills < times:
            if self.random.random() < SHARE_DURING_A_REFUND:
                self.kill_during_a_refund()
            else:
                self._keep_busy()
                time.sleep(self.random.uniform(0, 1))
                self._kill()
            while self.start_seconds and self.kills < times and self.random.random() < 0.2:
                self.kill_while_starting()
            self.restart()

    def check(self):
        """Fails on a broken guarantee, and otherwise returns the figures."""
        until(lambda: not self._unfinished_runs(), "the last runs to end", 120)
        logs = [watcher.shown for watcher in self.watchers if watcher.ladder == self.refund_ladder]
        tool_figures = refunds.check(logs, self.shop.calls())
        attempts = dict(self.attempts)
        self.provider.reset()
        self.provider.on("", lambda prompt: [reply_to(prompt), ending_for(prompt)])
        with ThreadPoolExecutor(RUNS_AT_ONCE) as pool:
            list(pool.map(partial(self._check_run, attempts=attempts), self.watchers))
        repeated = [attempt for each in attempts.values() for attempt in each[:-1]]
        events = [event for watcher in self.watchers for event in watcher.shown]
        return {
            "kills": self.kills,
            "runs, all with the same answer as without kills": len(self.watchers),
            "events shown, all kept": len(events),
            "slate writes, each applied once": sum(event["type"] == "slate_write" for event in events),
            "calls finished, none made again": len(attempts),
            "calls interrupted and repeated": len(repeated),
            "of those, sent in full but not yet stored": sum(attempt.answered_in_full for attempt in repeated),
            "runs with tools": len(logs),
            **tool_figures,
            "pauses after repeated crashes": self.resumes,
            "seconds from restart to listening, median and maximum": median_and_max(self.start_seconds),
            "seconds from restart to continuing, median and maximum": median_and_max(self.recovery_seconds),
            "the same for runs that take turns after two crashes": median_and_max(self.trial_seconds),
        }

    def _check_run(self, watcher, attempts):
        run, events = self.owner.read(watcher.id), self.owner.events(watcher.id)
        assert events == watcher.shown, f"{watcher.id} differs from what was shown."
        assert [event["seq"] for event in events] == list(range(1, run["lastSeq"] + 1))

        finished = model_replies(events)
        for event in finished:
            requested_at = attempts[event["data"]["output"]][-1].at
            assert requested_at <= time_of(event) + 0.001, f"{watcher.id} made the call of #{event['seq']} again."

        reference_scope = f"reference {watcher.text}"
        reference = self.owner.finish(watcher.ladder, watcher.text, slateScope=reference_scope)
        assert (run["status"], run["output"]) == ("completed", reference["output"])
        assert len(finished) == len(model_replies(self.owner.events(reference["id"])))
        assert self._stored_notes(watcher.ladder, watcher.text) == self._stored_notes(watcher.ladder, reference_scope)

    def _stored_notes(self, ladder, scope):
        address = {"ladder": ladder, "scope": scope, "slate": "Memory", "folder": "notes", "file": "notes.md"}
        file = body_of(self.owner.get("/api/slates/file", params=address))
        assert file["content"]
        return file["content"], file["revision"]

    def _reply(self, prompt):
        text, attempt = reply_to(prompt), Attempt(time.time(), self.kills)
        self.attempts[text].append(attempt)

        def note_the_end():
            attempt.answered_in_full = self.kills == attempt.kills_before

        think = Callback(partial(time.sleep, random.Random(prompt).uniform(0.01, 0.06)))
        pause = think
        with suppress(IndexError):
            pause = self._next_holds.popleft() or think
        return [think, chunk(text[:8]), pause, chunk(text[8:]), think, ending_for(prompt), Callback(note_the_end)]

    def _keep_busy(self):
        """One of the runs has tools. It is started first, as that waits for the shop to start."""
        going = [watcher.ladder for watcher in self._unfinished_runs()]
        wanted = [self.refund_ladder] + [self.plain_ladder] * (RUNS_AT_ONCE - 1)
        for ladder in (Counter(wanted) - Counter(going)).elements():
            self.watchers.append(Watcher(self.owner, ladder, f"question {len(self.watchers)}"))

    def _unfinished_runs(self):
        """Answer or resume the runs that have paused, and return all that have not ended."""
        unfinished = [watcher for watcher in self.watchers if watcher.is_alive()]
        for watcher in unfinished:
            if not watcher.saw_a_pause or (run := self.owner.read(watcher.id))["status"] != "paused":
                continue
            if run["pauseReason"] == "input":
                self.clerk.answer(watcher.id)
            else:
                assert run["pauseReason"] == "recovered"
                self.owner.act(watcher.id, "resume")
                self.resumes += 1
        return unfinished

    def _kill(self):
        self.kills += 1
        for watcher in self.watchers:
            watcher.kills += 1
        self.clerk.note_shops_of(self.studio.process)
        self.studio.kill()

    def kill_during_a_call(self):
        hold = self.provider.hold()
        self._next_holds.extend([None] * self.random.randrange(15) + [hold])

        def is_held():
            self._keep_busy()
            return hold.reached

        until(is_held, "a call to interrupt", 60)
        self._kill()
        hold.release()

    def kill_during_a_refund(self):
        def is_refunding():
            self._keep_busy()
            return any(refunds.is_refunding(watcher.shown) for watcher in self.watchers if watcher.is_alive())

        until(is_refunding, "a refund to interrupt", 60)
        time.sleep(self.random.uniform(0, 1.5 * SLOW_SECONDS))
        self._kill()

    def kill_while_starting(self):
        """Most of these land near the moment at which the server recovers its runs."""
        self.studio.launch()
        time.sleep(self.start_seconds[-1] * self.random.triangular(0.3, 1.2, 1))
        self._kill()

    def restart(self):
        began = time.time()
        self.studio.start()
        self.start_seconds.append(time.time() - began)

        unfinished = self._unfinished_runs()
        suspects = [watcher for watcher in unfinished if watcher.kills >= CRASHES_BEFORE_PROBATION]
        others = [watcher for watcher in unfinished if watcher not in suspects]
        self.recovery_seconds += self._seconds_to_continue(others, began)
        if self.random.random() < SHARE_WITH_ALL_TRIALS:  # They take turns, which is too slow to wait for each time.
            self.trial_seconds += self._seconds_to_continue(suspects, began)

    def _seconds_to_continue(self, watchers, began):
        """Until the last of them goes on, as a list that is empty if all had ended."""

        def all_have_continued():
            return all(watcher.first_event_since(began) for watcher in self._unfinished_runs() if watcher in watchers)

        until(all_have_continued, "every run to continue", 120)
        return sorted(moment - began for watcher in watchers if (moment := watcher.first_event_since(began)))[-1:]


@contextmanager
def fault_run(home, provider, seed):
    shop = Shop(home)
    # A shop that outlives its server prints a broken pipe, which must not pass for a traceback of the studio's.
    entry = shop.entry()
    quietly = ["-c", 'exec "$@" 2>/dev/null', "shop", entry["command"], *entry["args"]]
    config = shop.write_config(command="/bin/sh", args=quietly, users="*", confirm="never")
    with Studio(home, provider, STUDIO_MCP_CONFIG=config) as studio:
        yield FaultRun(studio, provider, shop, seed)


def reply_to(prompt):
    """Every answer depends on every earlier reply, so a wrong or doubled one shows at the end."""
    note = hashlib.sha256(prompt.encode()).hexdigest()[:16]
    return json.dumps({"note": note, "order": f"slow-{note}", "cents": refunds.CENTS})


def ending_for(prompt):
    calls = refunds.calls_for(prompt, json.loads(reply_to(prompt))["order"])
    return calling(*calls) if calls else ending()


def model_replies(events):
    replies = (event for event in events if event["type"] in ("turn_complete", "node_complete"))
    return [event for event in replies if event["data"]["stepId"] != "pay"]


def time_of(event):
    return datetime.fromisoformat(event["at"]).timestamp()


def median_and_max(seconds):
    return (round(statistics.median(seconds), 1), round(max(seconds), 1)) if seconds else None


def report_takeovers(times, seed):
    try:
        measured = takeovers.measure(times, seed)
    except pytest.skip.Exception as missing:
        print(f"takeovers were not measured: {missing}")
        return
    for fault, seconds in measured.items():
        print(f"seconds until a {fault} worker's run continues, median and maximum: {median_and_max(seconds)}")
    assert max(map(max, measured.values())) < MAX_TAKEOVER_SECONDS, "A takeover took too long."


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--takeovers", type=int, default=5, help="of each kind; they need PostgreSQL and Redis")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        ScriptedServer() as provider,
        fault_run(home, provider, options.seed) as faults,
    ):
        for kills in [*range(20, options.kills, 20), options.kills]:
            faults.kill(kills)
            print(f"{kills} kills so far, at a load average of {os.getloadavg()[0]:.1f}", flush=True)
        for name, figure in faults.check().items():
            print(f"{name}: {figure}")
        assert "Traceback" not in faults.studio.log, faults.studio.log
    if options.takeovers:
        report_takeovers(options.takeovers, options.seed)
    assert max(faults.recovery_seconds) < MAX_RECOVERY_SECONDS, "A run took too long to recover."


if __name__ == "__main__":
    main()
