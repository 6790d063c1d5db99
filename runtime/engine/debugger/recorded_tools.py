"""A replay offers its models the tools that the recorded run did, whatever their servers say today."""

from collections.abc import Sequence

from runtime.engine.debugger.recording import Recording
from runtime.engine.tools.specs import matches
from runtime.providers.port import JsonObject
from runtime.tools.port import Toolbox, ToolOutput, ToolRules, ToolSpec


class RecordedToolbox:
    def __init__(self, recording: Recording, fallback: Toolbox) -> None:
        self._recording, self._fallback = recording, fallback

    @property
    def allows_shell(self) -> bool:
        return not self._recording.live or self._fallback.allows_shell

    async def find(self, patterns: Sequence[str]) -> list[ToolSpec]:
        loads = self._recording.tools
        if same := next((loaded for loaded in loads if loaded.names == list(patterns)), None):
            return same.tools
        found: list[ToolSpec] = []
        for pattern in patterns:
            knowing = (each for each in loads if pattern in (*each.names, *(tool.name for tool in each.tools)))
            tools = loaded.tools if (loaded := next(knowing, None)) else await self._fallback.find([pattern])
            found += [tool for tool in tools if matches(tool.name, pattern)]
        return found

    async def rules(self, tool: str) -> ToolRules:
        return await self._fallback.rules(tool)

    async def call(self, tool: str, arguments: JsonObject) -> ToolOutput:
        return await self._fallback.call(tool, arguments)
