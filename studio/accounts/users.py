from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F

from studio.accounts.models import User
from studio.refusals import Conflict, Invalid

OWNER = "owner"


def owner() -> User:
    """The operator that a new studio starts with, and that commands act as."""
    return _get_or_create(OWNER)


def ensure_active_user(name: str, *, operator: bool = False) -> User:
    """Get or create the user before issuing a key or sign-in link. A deactivated user is refused."""
    name = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError as error:
        raise Invalid(error.messages[0]) from None
    user = _get_or_create(name)
    if not user.is_active:
        raise Conflict(f'"{name}" is deactivated. An operator can activate them under Settings, Users.')
    if operator and not user.is_operator:
        user.is_staff = True
        user.save(update_fields=["is_staff"])
    return user


@transaction.atomic
def save_access(user: User) -> None:
    """Save whether a user is active and an operator, and their limits, unless that would leave no operator."""
    operators = User.objects.filter(is_staff=True, is_active=True).select_for_update().order_by("pk")
    if list(operators) == [user] and not (user.is_operator and user.is_active):
        raise Conflict(f"{user} is the only operator. Make someone else an operator first.")
    # On activation too, for those who were deactivated by a version that kept their sessions and links.
    switched = User.objects.filter(pk=user.pk).exclude(is_active=user.is_active)
    if switched.update(session_version=F("session_version") + 1):
        user.sign_in_links.all().delete()
    user.save(update_fields=["is_active", "is_staff", "daily_spend_limit", "storage_limit_mb"])


@transaction.atomic
def save_password(user: User) -> User:
    """Withdraw the user's sign-in links as well. Django ends the sessions that began under the old password."""
    user.save(update_fields=["password"])
    user.sign_in_links.all().delete()
    return user


def _get_or_create(name: str) -> User:
    defaults = {"is_staff": name == OWNER, "password": make_password(None)}
    return User.objects.get_or_create(username=name, defaults=defaults)[0]
