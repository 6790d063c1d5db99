"""An event: its place in a run's log, and a typed payload."""

import builtins
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Flag, auto
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, ValidationError

from runtime.wire import Wire

FORMAT = 2
"""The version of the log that this engine writes. It reads every earlier one."""
Format = Annotated[int, Field(ge=1, le=FORMAT)]

EVENT_OVERHEAD = 100

STEP_KEYS = ("loop_index", "step_id", "group_id", "visit")
NODE_KEYS = (*STEP_KEYS, "node_number", "turn")

# How pydantic reports a key, a choice or a format that a later version added.
_SIGNS_OF_A_NEWER_LOG = {"extra_forbidden", "literal_error", "union_tag_invalid", "less_than_equal"}


class NewerLogError(ValueError):
    """The log holds something that only a later version knows. It is not damaged, and must be left as it is."""

    def __init__(self, what: str) -> None:
        super().__init__(f"A newer version of Ladder Studio wrote this run: its log has {what}. Upgrade to use it.")


class Trait(Flag):
    """What the readers of a log need to know about a kind of event."""

    NONE = 0
    LIFECYCLE = auto()
    """It is one of the lifecycle events of the ladder language."""
    MILESTONE = auto()
    """A faithful replay has it too, so counting these shows how far a run has come."""
    OUTLINE = auto()
    """It is needed to know where a run is and how it was set up, leaving aside nodes and slates."""
    NAMES_INSTANCES = auto()
    """Its data holds instance ids, which a fork must rewrite."""


class Payload(Wire):
    """The `data` of an event. A subclass that sets `type` is one kind of event, and sets `traits` and `public` too."""

    type: ClassVar[str]
    traits: ClassVar[Trait]
    public: ClassVar[tuple[str, ...]]
    """The fields that a chat client may see. With none, the event is not sent to it."""
    kinds: ClassVar[dict[str, builtins.type["Payload"]]] = {}

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "type" in vars(cls):
            Payload.kinds[cls.type] = cls

    @classmethod
    def types_with(cls, trait: Trait) -> frozenset[str]:
        return frozenset(name for name, kind in cls.kinds.items() if trait in kind.traits)

    @classmethod
    def parse(cls, type: str, data: str | Mapping[str, Any]) -> "Payload":
        """A stored event's data, from JSON text or a mapping. Raises `NewerLogError`."""
        if (kind := cls.kinds.get(type)) is None:
            raise NewerLogError(f'the unknown event type "{type[:60]}"')
        try:
            return kind.model_validate_json(data) if isinstance(data, str) else kind.model_validate(data)
        except ValidationError as invalid:
            for error in invalid.errors():
                if error["type"] in _SIGNS_OF_A_NEWER_LOG:
                    raise NewerLogError(f'a {type} event with an unknown "{str(error["loc"][-1])[:60]}"') from invalid
            raise

    def shared_texts(self) -> Iterable[str]:
        """The texts that other events may repeat, in the order in which they appear in the JSON."""
        return ()

    @property
    def size(self) -> int:
        """The characters that this event counts against the log's limit."""
        own = (value for value in vars(self).values() if type(value) is str)
        return EVENT_OVERHEAD + max(sum(map(len, own)), sum(map(len, self.shared_texts())))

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
    turn: int = 1
    """Which of the node's model calls, each of which may take several attempts."""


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
        data = Payload.parse(event["type"], event["data"])
        return cls(event["seq"], event["runId"], event["instanceId"], event["at"], data)

    def moved_to(self, run_id: str) -> "Event":
        """This event in a fork's log."""
        instance_id = self.instance_id.replace(self.run_id, run_id)
        return Event(self.seq, run_id, instance_id, self.at, self.data.moved(self.run_id, run_id))
