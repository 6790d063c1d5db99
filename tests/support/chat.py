"""The chat completion that an OpenAI client receives for a run's log."""

import json
from dataclasses import dataclass

from runtime.traces.chat import Completion


@dataclass
class Heard:
    deltas: list
    outcome: object

    @property
    def content(self):
        return "".join(delta.content for delta in self.deltas)

    @property
    def reasoning(self):
        return "".join(delta.reasoning for delta in self.deltas)

    def events(self, type=None):
        events = (json.loads(delta.event) for delta in self.deltas if delta.event)
        return [event for event in events if type in (None, event["type"])]

    @property
    def live_content(self):
        """What came before the run's last event."""
        return "".join(delta.content for delta in self.deltas[:-1])


def hear(log, *, streamed=True, **options):
    completion = Completion(streamed=streamed, **options)
    deltas = [completion.take(event) for event in log if completion.outcome is None]
    return Heard(deltas, completion.outcome)
