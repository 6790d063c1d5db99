"""A stream outlives the check that let it open, so the check is made again for as long as it lasts."""

import asyncio
from contextlib import suppress

from django.db import Error

from studio.accounts.credentials import Credential
from studio.accounts.models import User
from studio.refusals import NotFound
from studio.runs.access import readable_run
from studio.runs.threads import in_database

RECHECK_SECONDS = 2
SIGNED_OUT, RUN_GONE = 4401, 4404


async def first_objection(credential: Credential, run_id: str) -> int:
    """Returns a websocket's close code once the key is revoked, or the run deleted or no longer shared."""
    code = None
    while code is None:
        await asyncio.sleep(RECHECK_SECONDS)
        with suppress(Error):
            code = await in_database(_objection, credential, run_id)
    return code


def _objection(credential: Credential, run_id: str) -> int | None:
    if not credential.is_valid():
        return SIGNED_OUT
    try:
        readable_run(User.objects.get(pk=credential.user.pk), run_id)
    except NotFound:
        return RUN_GONE
    return None
