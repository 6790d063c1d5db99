"""`{% load studio %}`."""

from datetime import UTC, datetime

from django import template
from django.template import RequestContext
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from studio.figures import duration, usd
from studio.staticfiles import module_graph

register = template.Library()
register.filter(usd)
register.filter(duration)


@register.filter
def time_tag(when: datetime) -> str:
    """A `<time>`, which the browser rewrites in the viewer's zone."""
    return format_html('<time datetime="{}">{}</time>', when.isoformat(), f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC")


@register.simple_tag(takes_context=True)
def nav_link(context: RequestContext, view: str, label: str, *also: str) -> str:
    """A link that is marked as current on its own page, on those in `also`, and on those under them."""
    path = reverse(view)
    if any(f"{context.request.path}/".startswith(f"{each}/") for each in (path, *map(reverse, also))):
        return format_html('<a href="{}" aria-current="page">{}</a>', path, label)
    return format_html('<a href="{}">{}</a>', path, label)


@register.simple_tag
def preload_modules(*entries: str) -> str:
    """Without this, a browser learns of each module only from the one that imports it."""
    modules = module_graph(*entries)
    return format_html_join("", '<link rel="modulepreload" href="{}">', ([static(name)] for name in modules))
