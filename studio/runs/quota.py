"""Limits on paid runs: the allowed models, and a user's daily spend, by the UTC day."""

from decimal import Decimal

from django.db.models import Sum
from django.utils import timezone

from runtime.engine.calls.billing import rounded, route_of
from runtime.engine.calls.budget import dollars
from runtime.engine.calls.settings import models_of
from runtime.engine.state import RunState
from runtime.events import NamedOptions
from runtime.ladder import Ceilings, Ladder
from runtime.providers.catalog import Catalog
from studio.accounts.models import User
from studio.ladders.library import maxima
from studio.providers.catalog import catalog, check_allowed, why_unavailable
from studio.providers.models import ModelPolicy
from studio.refusals import Invalid, OverLimit
from studio.runs.models import Run


def check_models(providers: Catalog, ladder: Ladder, *options: NamedOptions) -> None:
    for model in {model for each in options for model in models_of(ladder, each)}:
        check_allowed(providers.resolve(model))


def why_suspended(user: User) -> str | None:
    return None if user.is_active else f"{user} is deactivated. An operator can activate them under Settings, Users."


def check_can_resume(run: Run, state: RunState, *, finishing_step: bool) -> None:
    """Refuse, with its reason, what would block the run again."""
    if run.is_free:
        return
    check_quota(run.user)
    providers, policy, visit = catalog(), ModelPolicy.current(), state.instance.open
    for member in visit.members if visit and finishing_step else ():
        if member.step.calls_model and (
            why := why_unavailable(str(route_of(state, member, providers)), providers, policy)
        ):
            raise Invalid(why)
    check_models(providers, state.top.ladder, state.options)


def spent_today(user: User) -> Decimal:
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return rounded(user.bills.filter(at__gte=midnight).aggregate(spent=Sum("cost_usd", default=0))["spent"])


def remaining_quota(user: User) -> Decimal | None:
    """What the user may still spend today; None if they have no limit."""
    return None if user.daily_spend_limit is None else max(user.daily_spend_limit - spent_today(user), Decimal(0))


def check_quota(user: User) -> None:
    if user.daily_spend_limit is not None and remaining_quota(user) == 0:
        raise OverLimit(
            f"{user} has reached the daily spend limit of {dollars(user.daily_spend_limit)}, which resets at midnight "
            "UTC. An operator can raise it under Settings, Users."
        )


def maxima_for(user: User) -> Ceilings:
    """The highest ceilings of a paid run that the user starts now."""
    check_quota(user)
    highest, left = maxima(), remaining_quota(user)
    return highest if left is None else highest.model_copy(update={"max_spend": min(highest.max_spend, left)})
