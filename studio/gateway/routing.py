from typing import Any

from django.conf import settings
from django.urls import re_path

from studio.gateway.completions import complete_chat
from studio.gateway.errors import OpenAIError
from studio.gateway.exchange import Exchange, endpoint
from studio.gateway.model_list import list_ladders, list_targets, read_ladder

LADDER = r"(?P<ladder>[^/]+/[^/]+)"


async def unknown_url(exchange: Exchange) -> None:
    message = (
        "There is nothing at this address. The studio serves chat/completions and models, "
        f"under the base URL {settings.PATH_PREFIX}/v1 or {settings.PATH_PREFIX}/v1/AUTHOR/LADDER."
    )
    raise OpenAIError(404, message, code="unknown_url")


_ROUTES: dict[str, Any] = {
    rf"^v1/(?:{LADDER}/)?chat/completions/?$": endpoint(complete_chat, "POST"),
    r"^v1/models/?$": endpoint(list_ladders, "GET"),
    r"^v1/models/(?P<ladder>.+)$": endpoint(read_ladder, "GET"),
    rf"^v1/{LADDER}/models/?$": endpoint(list_targets, "GET"),
    r"^v1(?:/.*)?$": endpoint(unknown_url),
}
http_urlpatterns: list[Any] = [re_path(pattern, application) for pattern, application in _ROUTES.items()]
