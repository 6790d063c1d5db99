"""The data in a run trace that fits no event of the engine. Only the log of an imported trace holds these."""

from runtime.events.envelope import AboutNode, Payload, Trait


class TraceImported(Payload):
    type = "trace_imported"
    traits = Trait.NONE
    public = ()

    requested_by: str | None
    source: str | None


class ActivityImported(AboutNode):
    """A trace counts an activity's attempts but times only the whole, so its node has one `node_start`."""

    type = "activity_imported"
    traits = Trait.NONE
    public = ()

    activity_id: str | None
    kind: str
    attempts: int
    route: str | None
    task_queue: str | None
    worker: str | None
    cost_eur: float | None
    notes: str | None
