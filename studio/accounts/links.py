"""Links that sign a user in once."""

import secrets

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from studio.accounts.models import SignInLink, User, digest


def sign_in_link(user: User, base_url: str) -> str:
    """A new link, at STUDIO_URL if that is set and otherwise at `base_url`."""
    token, now = secrets.token_urlsafe(24), timezone.now()
    SignInLink.objects.filter(expires_at__lte=now).delete()
    user.sign_in_links.create(digest=digest(token), expires_at=now + SignInLink.LIFETIME)
    return f"{settings.STUDIO_URL or base_url.rstrip('/')}/signin/{token}"


def usable_links(user: User) -> QuerySet[SignInLink]:
    return user.sign_in_links.filter(expires_at__gt=timezone.now(), user__is_active=True).order_by("-id")


def redeem(token: str) -> User | None:
    """Consume the link. Of two concurrent requests, only the one that deletes it gets the user."""
    links = SignInLink.objects.filter(digest=digest(token), expires_at__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    return link.user if link and link.delete()[0] else None
