"""What every part of a ladder has in common."""

from typing import Annotated

from pydantic import Field

from runtime.wire import StrictWire

Name = Annotated[str, Field(min_length=1)]


class Part(StrictWire):
    pass
