"""Links that sign a user in once."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from studio.accounts.models import SignInLink, User, digest

LIFETIME = timedelta(hours=24)


def sign_in_link(user: User, base_url: str) -> str:
    """A new link, at STUDIO_URL if that is set and otherwise at `base_url`."""
    token, now = secrets.token_urlsafe(24), timezone.now()
    SignInLink.objects.filter(expires_at__lte=now).delete()
    user.sign_in_links.create(digest=digest(token), expires_at=now + LIFETIME)
    return f"{settings.STUDIO_URL or base_url.rstrip('/')}/signin/{token}"


def redeem(token: str) -> User | None:
    """Consume the link. Of two concurrent requests, only the one that deletes it gets the user."""
    links = SignInLink.objects.filter(digest=digest(token), expires_at__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    return link.user if link and link.delete()[0] else None
