"""What the inbox API gives. Whoever may answer a request sees this much, even of a run that they cannot read."""

from collections.abc import Iterator
from datetime import datetime
from typing import Self

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from runtime.events import RequestOpened
from runtime.events.requests import ShownField
from runtime.wire import Wire
from studio.runs.models import InputRequest, Status

PAGE_CHARACTERS = 8_000_000


def within_budget(requests: QuerySet[InputRequest]) -> Iterator[InputRequest]:
    """The first of them, up to the size that one response may have."""
    room = PAGE_CHARACTERS
    for each in requests.select_related("run__user").iterator(20):
        yield each
        if (room := room - len(each.data)) < 0:
            return


class RequestOut(RequestOpened):
    fields: list[ShownField]
    choices: list[str]
    run_id: str
    name: str = Field(description="The ladder's title.")
    user: str = Field(description="The run's owner.")
    opened_at: datetime

    @classmethod
    def of(cls, request: InputRequest) -> Self:
        run = request.run
        about = {"run_id": run.id, "name": run.title, "user": run.user.username, "opened_at": request.opened_at}
        return cls(**dict(request.opened), **about)


class InboxQuery(BaseModel):
    run_id: str | None = Field(None, alias="runId", description="Only this run's.")
    limit: int = Field(1000, ge=1, le=1000)
    offset: int = Field(0, ge=0, lt=2**31)


class InboxOut(Wire):
    requests: list[RequestOut]
    count: int = Field(description="Of all pages.")


class Receipt(Wire):
    """In place of the run, for someone who may not read it."""

    id: str
    status: Status
