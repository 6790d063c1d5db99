from typing import Any

from django import template

from studio.providers.catalog import catalog

register = template.Library()


@register.simple_tag
def example_experiment() -> dict[str, Any]:
    """What the example's button says before it is pressed."""
    from studio.experiments import example  # Not at the top: Django's checks load every tag library.

    cases, calls = len(example.table().cases), example.call_count()
    return {"plan": example.plan(), "cases": cases, "calls": calls, "model": catalog().default}
