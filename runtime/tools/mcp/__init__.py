"""Tools on MCP servers. The SDK is imported when the first connection opens."""

from runtime.tools.mcp.config import ServerConfig, read_config
from runtime.tools.mcp.server import McpServer
from runtime.tools.mcp.toolbox import McpToolbox

__all__ = ["McpServer", "McpToolbox", "ServerConfig", "read_config"]
