import asyncio

import pytest

from studio.accounts.models import User
from studio.runs.models import Run
from tests.studio.runs.driving import drive_until
from tests.studio.runs.ladders import SINGLE


@pytest.mark.django_db(transaction=True)
def test_a_queued_run_of_a_deactivated_user_starts_no_step(api_as, owner):
    api = api_as(owner)
    api.put("/api/ladders/one", {"source": SINGLE})
    api.post("/api/runs", {"ladder": "local/one", "dryRun": True})
    User.objects.update(is_active=False)
    asyncio.run(drive_until(Run.objects.filter(pause_reason="blocked").exists))
    assert not Run.objects.get().events.filter(type="step_start").exists()
