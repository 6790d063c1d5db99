"""What the host decides for a run: its current providers, whether it is blocked, and how much it may spend."""

from decimal import Decimal
from typing import Protocol

from runtime.providers.catalog import Catalog


class Host(Protocol):
    """Asked before each step and each attempt, since any of its answers may change while the run is going."""

    async def refresh(self) -> None:
        """Bring the other answers up to date. It seldom has to wait."""

    @property
    def catalog(self) -> Catalog: ...

    def why_blocked(self, model: str | None = None) -> str | None:
        """Why the run may not continue, or may not call that `provider:model`."""

    @property
    def quota_left(self) -> Decimal | None:
        """What was last seen to be left of a daily quota that the run shares with others; None if there is none."""

    async def reserve(self, holder: object, amount: Decimal) -> bool:
        """Reserve part of the quota, waiting for other reservations to be released. False if it can never fit."""

    async def release(self, holder: object) -> None:
        """For when the holder's bill has been stored. A run that pauses or ends gives up the rest without it."""
