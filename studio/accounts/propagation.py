"""How an operator's change reaches the runs that are going, in any process, before the request is answered.

No process starts a call on settings that it read more than `SETTINGS_MAX_AGE_SECONDS` ago. So once that long has
passed, every call has the new ones, and no call has had to ask the database.
"""

import time

from studio.accounts.models import User

SETTINGS_MAX_AGE_SECONDS = 0.6


def wait_for_running_runs() -> None:
    """Call it after the change is committed. A run that is claimed later reads the settings first."""
    if User.objects.filter(runs__status="running").exists():
        time.sleep(SETTINGS_MAX_AGE_SECONDS)
