"""Request errors and run failures in OpenAI's error format."""

from typing import Any, Self

from runtime.traces.chat import Failure
from studio.refusals import Invalid, NotFound, Refusal

_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


class OpenAIError(Exception):
    def __init__(self, status: int, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.param, self.code = status, param, code

    @classmethod
    def from_refusal(cls, refusal: Refusal) -> Self:
        # To an OpenAI client a bad request is a 400. Here 422 is a run that gave no answer.
        status = 400 if isinstance(refusal, Invalid) else refusal.status
        return cls(status, refusal.detail, code="model_not_found" if isinstance(refusal, NotFound) else None)

    @classmethod
    def from_failure(cls, failure: Failure) -> Self:
        return cls(422 if failure.code in ("aborted", "ceiling") else 502, failure.message, code=failure.code)

    @property
    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}


def invalid_key_error() -> OpenAIError:
    message = (
        "The API key is missing, unknown or revoked. Make one under Settings, or with "
        "`ladder-studio apikey create USER`, and send it as `Authorization: Bearer KEY`."
    )
    return OpenAIError(401, message, code="invalid_api_key")
