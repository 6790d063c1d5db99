"""What a server says when it will not answer, and what we tell the user about it."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from runtime.wire import as_text

MAX_RETRY_AFTER = 60.0

_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|prompt is too long|too many tokens|input token count|maximum prompt length", re.I
)
_OUT_OF_RANGE = re.compile(r"too (large|high|low)|at most|(less|greater) than|between|range|exceed|maximum|[<>]=", re.I)
_STATUS_OF_CODE = {
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "insufficient_quota": 402,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "model_not_found": 404,
    "not_found_error": 404,
}


@dataclass
class APIError(Exception):
    """`status` is the HTTP status, or the one that an error inside a 200 stands for, if any."""

    message: str
    status: int | None = None
    parameter: str = ""
    retry_after: float | None = None

    @classmethod
    def from_body(cls, body: object) -> "APIError":
        """Read any of the shapes that servers give an error."""
        error = body[0] if isinstance(body, list) and body else body
        if isinstance(error, dict):
            error = error.get("error") or error
        if not isinstance(error, dict):
            return cls(as_text(error))
        code, kind = str(error.get("code")), str(error.get("type"))
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else None
        return cls(
            message=as_text(error.get("message") or error.get("detail") or error),
            status=status or _STATUS_OF_CODE.get(code) or _STATUS_OF_CODE.get(kind),
            parameter=str(error.get("param") or ""),
            retry_after=_retry_delay(error.get("details")),
        )

    @classmethod
    def from_response(cls, response: httpx.Response, body: bytes) -> "APIError":
        try:
            api_error = cls.from_body(json.loads(body))
        except (ValueError, RecursionError):
            is_page = "html" in response.headers.get("content-type", "")
            api_error = cls("" if is_page else body.decode(errors="replace"))
        if api_error.status != 402:  # OpenAI reports an empty account as a rate limit.
            api_error.status = response.status_code
        if (seconds := _retry_after(response.headers)) is not None:
            api_error.retry_after = max(seconds, api_error.retry_after or 0)
        return api_error

    @property
    def retryable(self) -> bool:
        return not self.overflows and (self.status is None or self.status in (408, 429) or self.status >= 500)

    def names(self, parameter: str) -> bool:
        """Whether this error is about that parameter of the request."""
        named = parameter == self.parameter or re.search(rf"(?<!\w){re.escape(parameter)}(?!\w)", self.message)
        return self.status in (400, 422) and bool(named)

    def refuses(self, parameter: str) -> bool:
        """Whether the server rejects the parameter itself. A value out of range is for the user to fix."""
        return self.names(parameter) and not self.overflows and not _OUT_OF_RANGE.search(self.message)

    def finds_too_high(self, parameter: str) -> bool:
        """Whether the server has a lower maximum for this output limit than the one that was sent."""
        return self.names(parameter) and _OUT_OF_RANGE.search(self.message) is not None

    def explain(self, model: str | None) -> str:
        """The cause and the fix, to follow the provider's name."""
        match self.status:
            case _ if self.overflows:
                return (
                    f'cannot fit the prompt and the output limit in the context of "{model}". '
                    "Shorten the prompt, lower the limit or choose a larger model."
                )
            case None:
                return "reported an error."
            case 401:
                return "refused the API key (401). An operator can set a valid one."
            case 402:
                return "says that the account is out of credit. Add credit, or choose another provider."
            case 403:
                return "denied access (403). Check what the API key is allowed to use."
            case 404 if model:
                return f'did not find "{model}" (404). Check the model\'s name, and that the base URL ends in /v1.'
            case 404:
                return "has no list of models at this address (404). Check the base URL, which usually ends in /v1."
            case 429:
                return "is limiting our requests (429). If that keeps happening, lower its calls at once."
            case status if status < 300:
                return "answered with an error. Check the base URL, which usually ends in /v1."
            case status if status < 400:
                return f"redirects to another address ({status}). Set that address as the base URL."
            case status if self.retryable:
                return f"failed to answer ({status}). Try again later."
            case status:
                return f"refused the request ({status})."

    @property
    def overflows(self) -> bool:
        return self.status != 429 and _OVERFLOW.search(self.message) is not None


def _retry_delay(details: object) -> float | None:
    """Google gives the wait in the body alone."""
    for detail in details if isinstance(details, list) else ():
        if isinstance(detail, dict) and (delay := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)s", str(detail.get("retryDelay")))):
            return min(MAX_RETRY_AFTER, float(delay[1]))
    return None


def _retry_after(headers: httpx.Headers) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        elif (when := headers.get("retry-after", ""))[:1].isdigit():
            seconds = float(when)
        else:
            seconds = parsedate_to_datetime(when).timestamp() - datetime.now(UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    return min(MAX_RETRY_AFTER, max(0.0, seconds))
