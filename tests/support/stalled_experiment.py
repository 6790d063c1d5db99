"""An experiment with shared calls and a judge, held in the middle so that a test can kill its process."""

from collections import Counter

import pytest

from tests.studio.experiments.plans import CORRECT, JUDGE, PANEL, case_of, result, scores, solve, start, trials

CALLS = 12
"""For each of two cases: two drafts, of which the variants share one, two picks and two judgements."""


class StalledExperiment:
    """Two calls are in flight: the wide variant's pick for case 1, and the narrow one's judge for case 2."""

    def __init__(self, caller, provider):
        self.caller, self._provider, self._hold = caller, provider, provider.hold()
        provider.on(["DRAFT", "N: 2"], lambda prompt: f"second {case_of(prompt)}\n{solve(prompt)}")
        provider.on("DRAFT", solve)
        provider.on(["PICK", "second 1"], [self._hold, "Wide. Answer: 1"])
        provider.on(["PICK", "second 2"], "Wide. Answer: 2")
        provider.on("PICK", lambda prompt: prompt.split("\n\n")[0].splitlines()[-1])
        provider.on(["JUDGE", "Wide."], "1")
        provider.on(["JUDGE", "Expected: 2"], [self._hold, "0.5"])
        provider.on("JUDGE", "0.5")
        judge = {"name": "polite", "ladder": caller.save(JUDGE)}
        self.address = start(caller, PANEL, cases=2, grid={"knobs.width": [1, 2]}, scorers=[CORRECT, judge])
        self.id = self.address.rpartition("/")[2]
        self._hold.wait_until_reached(2)

    def finish(self, query, *, repeats):
        """Check that only that many of the calls in flight were made again. `query` runs SQL."""
        self._hold.wait_until_reached(2 + repeats)
        self._hold.release()
        found, made = result(self.caller, self.address), Counter(self._provider.prompts)
        assert (len(made), made.total()) == (CALLS, CALLS + repeats)
        assert (found["status"], found["done"], found["errors"], found["sharedCalls"]) == ("completed", 4, 0, 2)
        assert (scores(found), scores(found, "polite")) == ([(1, 2, 0)] * 2, [(0.5, 2, 0), (1, 2, 0)])
        assert [len(trial["scores"]) for trial in trials(self.caller, self.address)] == [2] * 4
        runs = f"SELECT id FROM runs_run WHERE experiment_id = '{self.id}'"
        assert len(query(runs)) == 4 + 4
        [(billed,)] = query(f"SELECT sum(cost_usd) FROM runs_bill WHERE run_id IN ({runs})")
        assert found["spentUsd"] == pytest.approx(float(billed))
        assert found["spentUsd"] >= CALLS * 0.00002 - 1e-12
