"""The host's say over a run: which providers it has now, whether it may go on, and how much it may spend."""

from decimal import Decimal
from typing import Protocol

from runtime.providers.catalog import Catalog


class Host(Protocol):
    """Asked before each step and each attempt, since any of its answers may change while the run is going."""

    async def refresh(self) -> None:
        """Bring the other answers up to date. It seldom has to wait."""

    @property
    def catalog(self) -> Catalog: ...

    def objection(self, model: str | None = None) -> str | None:
        """Why the run may not go on, or may not call that `provider:model`."""

    @property
    def quota_left(self) -> Decimal | None:
        """What was last seen to be left of a daily quota that the run shares with others; None if there is none."""

    async def reserve(self, holder: object, amount: Decimal) -> bool:
        """Hold back part of the quota, waiting while other reservations are in the way. False if it can never fit."""

    async def release(self, holder: object) -> None:
        """For when the holder's bill has been stored. A run that pauses or ends gives up the rest without it."""
