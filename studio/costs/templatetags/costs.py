"""`{% load costs %}`: amounts that say when they are estimated or incomplete."""

from decimal import Decimal

from django import template
from django.utils.html import format_html

from runtime.traces.calls import CallRecord
from runtime.traces.cost import Cost
from studio.figures import eur, usd
from studio.runs.models import Run

register = template.Library()


@register.filter
def amount(cost: Cost | CallRecord | Run) -> str:
    if cost.cost_usd is not None:
        return _marked(cost.cost_usd, cost.estimated)
    return format_html("{} + unpriced", _marked(cost.priced_usd, cost.estimated)) if cost.priced_usd else usd(None)


@register.filter
def run_amount(run: Run) -> str:
    """An imported run stays in euros."""
    return amount(run) if run.cost_eur is None else eur(run.cost_eur)


def _marked(dollars: Decimal | None, estimated: bool) -> str:
    if not estimated or dollars is None:
        return usd(dollars)
    return format_html('<span title="Partly estimated: the provider reported no usage">≈ {}</span>', usd(dollars))
