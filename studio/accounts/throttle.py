"""Rate-limits password attempts."""

from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from studio.accounts.models import SignInAttempt
from studio.refusals import OverLimit

WINDOW_MINUTES = 15
MAX_ATTEMPTS_PER_USER = 10
MAX_ATTEMPTS_PER_ADDRESS = 30


def count_attempt(request: HttpRequest, username: str) -> None:
    """Counted before the password is checked, so that guesses sent all at once get no more tries than the rest."""
    SignInAttempt.objects.filter(made_at__lt=timezone.now() - timedelta(minutes=WINDOW_MINUTES)).delete()
    attempt = SignInAttempt.objects.create(username=username, address=_address(request))
    if (
        SignInAttempt.objects.filter(username=username).count() > MAX_ATTEMPTS_PER_USER
        or SignInAttempt.objects.filter(address=attempt.address).count() > MAX_ATTEMPTS_PER_ADDRESS
    ):
        attempt.delete()
        raise OverLimit(f"Too many wrong passwords. Wait {WINDOW_MINUTES} minutes, or use a sign-in link.")


def forget_attempts(username: str) -> None:
    SignInAttempt.objects.filter(username=username).delete()


def _address(request: HttpRequest) -> str:
    """Behind TLS every request comes from the proxy, which puts its caller last in X-Forwarded-For."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.SECURE_PROXY_SSL_HEADER else ""
    return (forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", ""))[:64]
