"""Settings > Tools. Operators set servers up, and everyone sees the tools that they may call."""

import time
from typing import Any

import httpx
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from runtime.tools.mcp import McpServer, ServerConfig, loop
from runtime.tools.port import ToolUnavailableError
from studio.accounts.authentication import SignedInRequest, require_operator
from studio.accounts.models import User
from studio.accounts.propagation import wait_for_running_runs
from studio.tools.config_file import config_file
from studio.tools.forms import ServerForm
from studio.tools.models import StoredServer
from studio.tools.toolbox import may_call, servers


@require_safe
def overview(request: SignedInRequest) -> HttpResponse:
    """Each server's tools are fetched by a request of their own, so that one that hangs holds up nothing else."""
    file, stored = config_file(), {server.name: server for server in StoredServer.objects.all()}
    rows = [
        {
            "name": name,
            "config": server.config,
            "address": _address(server.config),
            "in_file": name in file.servers,
            "stored": stored.get(name),
            "may_call": may_call(request.user, server.config),
        }
        for name, server in sorted(_visible(request.user).items())
    ]
    context = {"servers": rows, "problems": file.problems, "config_path": settings.STUDIO_MCP_CONFIG}
    return render(request, "tools/list.html", context)


@require_safe
def listing(request: SignedInRequest, name: str) -> HttpResponse:
    return _listing(request, name, is_test=False)


@require_POST
def test(request: SignedInRequest, name: str) -> HttpResponse:
    require_operator(request.user)
    return _listing(request, name, is_test=True)


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters("headers")
def add(request: SignedInRequest) -> HttpResponse:
    require_operator(request.user)
    return _edit(request, StoredServer())


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters("headers")
def edit(request: SignedInRequest, name: str) -> HttpResponse:
    require_operator(request.user)
    return _edit(request, get_object_or_404(StoredServer, name=name))


@require_POST
def remove(request: SignedInRequest, name: str) -> HttpResponse:
    require_operator(request.user)
    get_object_or_404(StoredServer, name=name).delete()
    return _done(request, f"Removed {name}.")


def _visible(user: User) -> dict[str, McpServer]:
    return {name: server for name, server in servers().items() if user.is_operator or may_call(user, server.config)}


def _address(config: ServerConfig) -> str:
    """Without a command's arguments or a URL's password and query, which may be secret."""
    return config.command or str(httpx.URL(config.url).copy_with(userinfo=b"", query=None))


def _listing(request: SignedInRequest, name: str, *, is_test: bool) -> HttpResponse:
    if (server := _visible(request.user).get(name)) is None:
        raise Http404
    started = time.monotonic()
    try:
        tools = loop.submit(server.tools(refresh=is_test)).result()
    except ToolUnavailableError as error:
        return render(request, "tools/_listing.html", {"problem": error})
    context = {
        "tools": [(tool.spec, tool.rules, _arguments(tool.spec.input_schema)) for tool in tools],
        "is_test": is_test,
        "milliseconds": round((time.monotonic() - started) * 1000),
    }
    return render(request, "tools/_listing.html", context)


def _arguments(schema: dict[str, Any]) -> list[dict[str, object]]:
    properties, required = schema.get("properties"), schema.get("required")
    return [
        {"name": name, "required": isinstance(required, list) and name in required, **_described(each)}
        for name, each in (properties.items() if isinstance(properties, dict) else ())
    ]


def _described(schema: object) -> dict[str, object]:
    if not isinstance(schema, dict):
        return {}
    kind = schema.get("type", "")
    kind = " or ".join(map(str, kind)) if isinstance(kind, list) else kind
    return {"type": kind, "description": schema.get("description", "")}


def _edit(request: HttpRequest, server: StoredServer) -> HttpResponse:
    form = ServerForm(request.POST if request.method == "POST" else None, instance=server)
    if form.is_valid():
        form.save()
        return _done(request, f"Saved {server}.")
    return render(request, "tools/form.html", {"form": form, "server": server}, status=422 if form.errors else 200)


def _done(request: HttpRequest, message: str) -> HttpResponse:
    wait_for_running_runs()
    messages.success(request, message)
    return redirect("tools:list")
