"""Limits on paid runs: the allowed models, and a user's daily spend, by the UTC day."""

from decimal import Decimal

from django.db.models import Sum
from django.utils import timezone

from runtime.engine.calls.billing import rounded
from runtime.engine.calls.budget import dollars
from runtime.engine.starting import models_of
from runtime.events import RunOptions
from runtime.ladder import Ceilings
from runtime.providers.catalog import Catalog
from studio.accounts.models import User
from studio.ladders.library import maxima
from studio.providers.catalog import check_allowed
from studio.refusals import OverLimit


def check_models(providers: Catalog, *options: RunOptions) -> None:
    for model in {model for each in options for model in models_of(each)}:
        check_allowed(providers.resolve(model))


def remaining_quota(user: User) -> Decimal | None:
    """What the user may still spend today; None if they have no limit."""
    if user.daily_spend_limit is None:
        return None
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    spent = user.bills.filter(at__gte=midnight).aggregate(spent=Sum("cost_usd", default=0))["spent"]
    return max(user.daily_spend_limit - rounded(spent), Decimal(0))


def quota_error(user: User) -> str | None:
    if user.daily_spend_limit is not None and remaining_quota(user) == 0:
        limit = dollars(user.daily_spend_limit)
        return f"{user} has reached the daily spend limit of {limit}, which resets at midnight UTC."
    return None


def check_quota(user: User) -> None:
    if why := quota_error(user):
        raise OverLimit(f"{why} An operator can raise it under Settings, Users.")


def maxima_for(user: User) -> Ceilings:
    """The highest ceilings of a paid run that the user starts now."""
    check_quota(user)
    highest, left = maxima(), remaining_quota(user)
    return highest if left is None else highest.model_copy(update={"max_spend": min(highest.max_spend, left)})
