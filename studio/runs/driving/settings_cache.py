"""What operators have set, as one process last read it for all its runs. See `studio.accounts.propagation`."""

import math
import time
from typing import NamedTuple

from runtime.providers.catalog import Catalog
from studio import sql
from studio.accounts.models import User
from studio.accounts.propagation import SETTINGS_MAX_AGE_SECONDS
from studio.providers.catalog import catalog
from studio.providers.models import ModelPolicy
from studio.runs.driving.claims import HELD_BY
from studio.runs.storage.threads import in_writer
from studio.tools.toolbox import Servers, servers


class Settings(NamedTuple):
    read_at: float
    catalog: Catalog
    policy: ModelPolicy
    servers: Servers
    users: dict[int, User]
    """Those whose runs the process holds."""


class SettingsCache:
    def __init__(self, driver: str) -> None:
        self._driver = driver
        self.current = Settings(-math.inf, Catalog([]), ModelPolicy(), {}, {})

    async def refresh(self, since: float | None = None) -> None:
        """Read them unless they were read after that moment, or by default lately."""
        if self.current.read_at < (since := since or time.monotonic() - SETTINGS_MAX_AGE_SECONDS):
            await in_writer.with_retries(self._read_unless_read, since)

    def renew(self) -> None:
        """For each of the driver's polls, so that a call finds them fresh."""
        self._read_unless_read(time.monotonic() - SETTINGS_MAX_AGE_SECONDS / 4)

    def _read_unless_read(self, since: float) -> None:
        if self.current.read_at < since:
            now = time.monotonic()
            users = sql.objects(User, f"id IN (SELECT user_id FROM runs_run WHERE {HELD_BY})", self._driver)
            self.current = Settings(now, catalog(), ModelPolicy.current(), servers(), {user.pk: user for user in users})
