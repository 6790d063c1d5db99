"""A stream outlives the check that let it open, so the check is made again for as long as it lasts."""

import asyncio
from contextlib import suppress

from django.db import Error

from studio.accounts.credentials import Credential
from studio.accounts.models import User
from studio.refusals import NotFound
from studio.runs.access import readable_run
from studio.runs.models import Run
from studio.runs.storage.threads import in_database

RECHECK_SECONDS = 2
SIGNED_OUT, RUN_GONE = 4401, 4404


async def wait_until_access_is_lost(credential: Credential, run: Run) -> int:
    """Returns a websocket's close code once the key is revoked, or the run is no longer shared."""
    code = None
    while code is None:
        await asyncio.sleep(RECHECK_SECONDS)
        with suppress(Error):
            code = await in_database(_close_code, credential, run)
    return code


def _close_code(credential: Credential, run: Run) -> int | None:
    if not credential.is_valid():
        return SIGNED_OUT
    if run.user_id == credential.user.pk:
        return None  # Its owner can lose it only by its deletion, which the tail reports.
    try:
        readable_run(User.objects.get(pk=credential.user.pk), run.id)
    except NotFound:
        return RUN_GONE
    return None
