"""Where `push` and `pull` go: the server at LADDER_STUDIO_URL, or else the local home."""

import os
import re
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from studio.accounts.users import owner
from studio.command import prepare_database
from studio.ladders import sync
from studio.refusals import Invalid, Refusal
from studio.terminal_text import printable

TIMEOUT = httpx.Timeout(300, connect=10)
Answer = TypeVar("Answer", bound=BaseModel)


class LocalHome:
    def push(self, request: sync.Push) -> sync.Pushed:
        prepare_database()
        return sync.push(owner(), request)

    def pull(self) -> sync.Pulled:
        prepare_database()
        return sync.pull(owner())


class Server:
    def __init__(self, address: str, key: str) -> None:
        if not _is_studio_address(address):
            raise Invalid(
                "LADDER_STUDIO_URL must be the studio's address, such as https://tools.example/ladders, "
                "with no user name, query or fragment."
            )
        if not re.fullmatch(r"[!-~]+", key):
            raise Invalid(f"Set LADDER_KEY to an API key for {address}. Make one there, under Settings.")
        self._address, self._key = address.rstrip("/"), key

    def push(self, request: sync.Push) -> sync.Pushed:
        return self._ask("POST", sync.Pushed, request.model_dump())

    def pull(self) -> sync.Pulled:
        return self._ask("GET", sync.Pulled)

    def _ask(self, method: str, shape: type[Answer], body: dict[str, Any] | None = None) -> Answer:
        url, headers = f"{self._address}/api/ladder-sources", {"Authorization": f"Bearer {self._key}"}
        try:
            response = httpx.request(method, url, json=body, headers=headers, timeout=TIMEOUT)
        except (httpx.HTTPError, UnicodeError) as error:
            cause = str(error) or type(error).__name__
            raise Refusal(f"No answer from {self._address} ({cause}). Check LADDER_STUDIO_URL and try again.") from None
        try:
            if response.is_success:
                return shape.model_validate_json(response.content)
            problem = _ApiError.model_validate_json(response.content).detail
        except ValidationError:
            problem = f"It redirects to {response.headers['location']}." if response.has_redirect_location else ""
            problem = problem or "That is not a studio's answer."
        if response.status_code == 401:
            problem += " Check LADDER_KEY."
        elif response.status_code not in (409, 413, 422, 429, 503):
            problem += " Check LADDER_STUDIO_URL."
        raise Refusal(printable(f"{self._address} answered {response.status_code}. {problem}"))


class _ApiError(BaseModel):
    detail: str


def chosen_studio() -> LocalHome | Server:
    address = os.environ.get("LADDER_STUDIO_URL", "").strip()
    return Server(address, os.environ.get("LADDER_KEY", "").strip()) if address else LocalHome()


def _is_studio_address(address: str) -> bool:
    try:
        url = httpx.URL(address)
        has_host = url.scheme in ("http", "https") and bool(url.host) and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        return False
    return has_host and not url.userinfo and not re.search(r"[?#\s]", address)
