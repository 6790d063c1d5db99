"""The MCP servers in the file that STUDIO_MCP_CONFIG names. It is read on each use, so an edit needs no restart."""

from django.conf import settings
from django.core import checks

from runtime.tools.mcp.config import ConfigFile, read_config


def config_file() -> ConfigFile:
    return read_config(settings.STUDIO_MCP_CONFIG) if settings.STUDIO_MCP_CONFIG else ConfigFile()


def check_config_file(**kwargs: object) -> list[checks.CheckMessage]:
    return [checks.Warning(f"STUDIO_MCP_CONFIG: {problem}", id="tools.W001") for problem in config_file().problems]
