from decimal import Decimal
from typing import Any

from django import template
from django.template.context import Context
from django.utils.html import format_html_join

from runtime.providers import Builtin
from runtime.providers.builtin import find_model
from studio.providers.catalog import allowed_models, builtin, catalog

register = template.Library()


@register.inclusion_tag("providers/_builtin_notice.html", takes_context=True)
def builtin_notice(context: Context) -> dict[str, Any]:
    """What to expect of the built-in model, while it is the default."""
    providers = catalog()
    target = providers.resolve() if providers.default else None
    model = find_model(target.model) if target and target.provider.name == Builtin.name else None
    return {"model": model, "downloaded": model and builtin().is_downloaded(model), "user": context.get("user")}


@register.simple_tag
def model_options() -> str:
    """The `<option>` elements of a datalist of models."""
    return format_html_join("", '<option value="{}"></option>', ([name] for name in allowed_models()))


@register.filter
def rate(dollars: Decimal | None) -> str:
    """A price as it was typed: never rounded, and with at least its cents."""
    if dollars is None:
        return "–"
    whole, _, fraction = f"{dollars:f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
