"""The errors that services raise to reject a request. The API, pages and commands each display them differently."""


class Refusal(Exception):
    """`detail` says what is wrong and what to do; `extra` is added to the API's error response."""

    status = 400

    def __init__(self, detail: str, **extra: object) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extra = extra


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    """Missing, or someone else's: the two look alike on purpose."""

    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class OverLimit(Refusal):
    status = 429
