from django import template

from studio.accounts.models import User
from studio.disk import MB
from studio.runs.storage.usage import storage_limit_mb, stored_bytes

register = template.Library()


@register.filter
def storage_used(user: User) -> str:
    """Such as "12.5 MB of 500 MB"."""
    used, limit = f"{stored_bytes(user) / MB:,.1f} MB", storage_limit_mb(user)
    return f"{used}, with no limit" if limit is None else f"{used} of {limit:,} MB"
