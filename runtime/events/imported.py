"""What a run trace tells that no event of the engine has room for. Only the log of an imported trace holds these."""

from runtime.events.envelope import AboutNode, Payload


class TraceImported(Payload):
    type = "trace_imported"
    requested_by: str | None
    source: str | None


class ActivityImported(AboutNode):
    """A trace counts an activity's attempts but times only the whole, so its node has one `node_start`."""

    type = "activity_imported"
    activity_id: str | None
    kind: str
    attempts: int
    route: str | None
    task_queue: str | None
    worker: str | None
    cost_eur: float | None
    notes: str | None
