"""Authentication for the JSON API, by key or by session, and the operator check for pages."""

from django.http import HttpRequest
from ninja.security import HttpBearer, SessionAuth
from ninja.utils import check_csrf

from studio.accounts.credentials import from_bearer
from studio.accounts.models import User
from studio.refusals import Forbidden


class SignedInRequest(HttpRequest):
    """For type annotations: a request that has passed sign-in."""

    user: User


def require_operator(user: User) -> None:
    if not user.is_operator:
        raise Forbidden("Only an operator may do this. Ask one to do it, or to make you an operator.")


class BearerKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        credential = from_bearer(request.headers["Authorization"])
        if credential is None:
            return None
        request.user = credential.user
        return credential.user


class BrowserSession(SessionAuth):
    def __call__(self, request: HttpRequest) -> User | None:
        # An anonymous caller gets 401 rather than a CSRF error, and a bad key never falls back on a cookie.
        if not request.user.is_authenticated or request.headers.get("Authorization", "").lower().startswith("bearer"):
            return None
        if check_csrf(request):
            raise Forbidden("The CSRF token is missing or out of date. Reload the page, or use an API key.")
        return request.user
