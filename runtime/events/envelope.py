"""An event: its place in a run's log, and a typed payload."""

import builtins
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar, Self

from runtime.wire import Wire


class Payload(Wire):
    """The `data` of an event. A subclass that sets `type` is one kind of event."""

    type: ClassVar[str]
    kinds: ClassVar[dict[str, builtins.type["Payload"]]] = {}

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "type" in vars(cls):
            Payload.kinds[cls.type] = cls

    def shared_texts(self) -> Iterable[str]:
        """The texts that other events may repeat, in the order in which they stand in the JSON."""
        return ()

    def moved(self, old_run_id: str, new_run_id: str) -> Self:
        """This payload in another run's log."""
        return self


class AboutStep(Payload):
    loop_index: int
    step_id: str
    group_id: str | None = None
    visit: int


class AboutNode(AboutStep):
    node_number: int


def timestamp(moment: datetime | None = None) -> str:
    return (
        (moment.astimezone(UTC) if moment else datetime.now(UTC))
        .isoformat(timespec="milliseconds")
        .replace("+00:00", "Z")
    )


def event_json(seq: int, run_id: str, instance_id: str, kind: str, at: str, data: str) -> str:
    """An event's JSON around `data`, which is JSON already, so that a stored event is sent without being parsed."""
    return f'{{"seq":{seq},"runId":"{run_id}","instanceId":"{instance_id}","type":"{kind}","at":"{at}","data":{data}}}'


@dataclass(frozen=True, slots=True)
class Event:
    seq: int
    run_id: str
    instance_id: str
    at: str
    """ISO 8601, UTC, with milliseconds."""
    data: Payload

    @property
    def type(self) -> str:
        return self.data.type

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(self.at)

    @property
    def ends_run(self) -> bool:
        return self.type == "pipeline_complete" and self.instance_id == self.run_id

    def to_json(self) -> str:
        return event_json(self.seq, self.run_id, self.instance_id, self.type, self.at, self.data.model_dump_json())

    @classmethod
    def from_json(cls, text: str) -> "Event":
        return cls.from_dict(json.loads(text))

    @classmethod
    def from_dict(cls, event: Mapping[str, Any]) -> "Event":
        data = Payload.kinds[event["type"]].model_validate(event["data"])
        return cls(event["seq"], event["runId"], event["instanceId"], event["at"], data)

    def moved_to(self, run_id: str) -> "Event":
        """This event in a fork's log."""
        instance_id = self.instance_id.replace(self.run_id, run_id)
        return Event(self.seq, run_id, instance_id, self.at, self.data.moved(self.run_id, run_id))
