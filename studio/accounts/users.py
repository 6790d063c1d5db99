from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError

from studio.accounts.models import User
from studio.refusals import Conflict, Invalid

OWNER = "owner"


def owner() -> User:
    """The operator that a new studio starts with, and that commands act as."""
    return _get_or_create(OWNER)


def admit(name: str, *, operator: bool = False) -> User:
    """The user of that name, made if new, who is about to be given a way in."""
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


def _get_or_create(name: str) -> User:
    defaults = {"is_staff": name == OWNER, "password": make_password(None)}
    return User.objects.get_or_create(username=name, defaults=defaults)[0]
