"""`{% load costs %}`: amounts that say when they are estimated or incomplete."""

from django import template
from django.utils.html import format_html

from runtime.traces.calls import CallRecord
from runtime.traces.cost import Cost
from studio.figures import spend
from studio.runs.models import Run

register = template.Library()


@register.filter
def amount(cost: Cost | CallRecord | Run) -> str:
    return _explained(spend(cost.cost_usd, cost.priced_usd, cost.estimated))


@register.filter
def run_amount(run: Run) -> str:
    return _explained(run.cost_text)


def _explained(text: str) -> str:
    if not text.startswith("≈"):
        return text
    return format_html('<span title="Partly estimated: the provider reported no usage">{}</span>', text)
