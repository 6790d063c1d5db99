"""What every kind of event declares, and how a log from a later version is refused."""

import json

import pytest

from runtime.events import FORMAT, LIFECYCLE, Event, NewerLogError, Payload, Trait
from tests.support.engine import FakeProvider


@pytest.mark.parametrize("kind", Payload.kinds.values(), ids=Payload.kinds)
def test_every_kind_of_event_declares_what_it_is(kind):
    assert isinstance(vars(kind)["traits"], Trait)
    assert {name.partition(".")[0] for name in vars(kind)["public"]} <= kind.model_fields.keys()
    names_instances = any(name.endswith("_instance_id") for name in kind.model_fields)
    assert (Trait.NAMES_INSTANCES in kind.traits) == names_instances


def test_the_lifecycle_events_are_the_sixteen_of_the_language():
    assert len(LIFECYCLE) == 16


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda event: event.update(type="teleport"), "teleport"),
        (lambda event: event["data"].update(format=FORMAT + 1), "format"),
        (lambda event: event["data"]["program"]["ladder"]["steps"][0].update(warpDrive=9), "warpDrive"),
        (lambda event: event["data"]["program"]["ladder"]["steps"][0].update(type="warp"), "type"),
    ],
)
def test_a_newer_log_is_told_apart_from_a_damaged_one(change, named):
    [start] = FakeProvider().start("exit: a\nsteps: [{ id: a, systemPrompt: A }]").log
    change(event := json.loads(start.to_json()))
    with pytest.raises(NewerLogError, match=f'newer version of Ladder Studio.*"{named}"'):
        Event.from_dict(event)
