"""Rejecting the questions whose time is up. No timer is held for any of them, so a restart loses none."""

from contextlib import suppress

from django.utils import timezone

from runtime.events import FORMAT
from studio import sql
from studio.refusals import Refusal
from studio.runs import controls
from studio.runs.models import InputRequest, Status
from studio.runs.storage.threads import in_database

AT_ONCE = 200


async def time_out_requests(_driver: object) -> None:
    for request in await in_database(_expired):
        with suppress(Refusal):  # An answer, an abort or another process came first.
            await in_database(controls.time_out, request)


def _expired() -> list[InputRequest]:
    if not sql.rows("SELECT 1 FROM runs_inputrequest WHERE closed_at IS NULL AND expires_at IS NOT NULL LIMIT 1"):
        return []
    waiting = InputRequest.objects.filter(closed_at=None, run__status=Status.PAUSED, run__log_format__lte=FORMAT)
    return list(waiting.filter(expires_at__lte=timezone.now()).defer("data").order_by("expires_at")[:AT_ONCE])
