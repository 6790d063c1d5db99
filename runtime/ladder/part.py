"""What every part of a ladder has in common."""

from typing import Annotated

from pydantic import ConfigDict, Field

from runtime.wire import Wire

Name = Annotated[str, Field(min_length=1)]


class Part(Wire):
    model_config = ConfigDict(extra="forbid")
