"""A run that is caught in the middle of a step, for tests that then do something to its process."""

from collections import Counter

from tests.support.studio import until

LADDER = """
name: StalledRun
exit: answer
slates:
  - title: Memory
    folders: [{name: notes, files: [{name: notes.md, init: blank}]}]
steps:
  - id: first
    fields: [{name: Text, type: text, from: input.context}]
    systemPrompt: FIRST
    then: {write: {to: {slate: Memory, folder: notes, file: notes.md}, from: output}}
  - id: middle
    nodes: 2
    fields: [{name: Text, type: text, from: input.context}, {name: Node, type: nodeInfo}]
    systemPrompt: MIDDLE
    then: {write: {to: {slate: Memory, folder: notes, file: notes.md}, from: output}}
  - id: answer
    fields: [{name: Text, type: text, from: input.context}]
    systemPrompt: ANSWER
"""
CALLS = 4


class StalledRun:
    """Once made, node 1 of the middle step has finished and node 2 is stalled at `hold`, on every attempt."""

    def __init__(self, caller, provider, run=None):
        """`run` takes the ladder's id, starts it in some other way than by the API, and returns the run's id."""
        self.caller, self.provider, self.hold = caller, provider, provider.hold()
        provider.on(["MIDDLE", "Node: 2"], ["sl", self.hold, "ow"])
        self.ladder = caller.save(LADDER)
        self.id = (run or caller.start)(self.ladder)
        self.hold.wait_until_reached()
        until(lambda: len(caller.events(self.id, "node_complete")) == 2, "the calls that are not held")
        until(lambda: any(event["data"]["text"] == "sl" for event in caller.events(self.id, "token")), "a token")
        self.shown = caller.events(self.id)

    def finish(self, *, repeats):
        """Let the run end, and check that it lost nothing and that only the stalled call was repeated."""
        self.hold.release()
        run = self.caller.settle(self.id)
        assert (run["status"], run["output"]) == ("completed", "answer")
        events = self.caller.events(self.id)
        assert events[: len(self.shown)] == self.shown
        assert [event["seq"] for event in events] == list(range(1, run["lastSeq"] + 1))
        assert sum(event["type"] == "node_complete" for event in events) == CALLS
        prompt_counts = Counter(self.provider.prompts)
        assert [prompt_counts[prompt] for prompt in prompt_counts if "Node: 2" in prompt] == [1 + repeats]
        assert prompt_counts.total() == CALLS + repeats
        assert self._stored_notes() == "first\n\nmiddle\n\nslow"
        return events

    def _stored_notes(self):
        address = {"ladder": self.ladder, "slate": "Memory", "folder": "notes", "file": "notes.md"}
        return self.caller.get("/api/slates/file", params=address).json()["content"]
