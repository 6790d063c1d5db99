"""`{% load studio %}`. static/studio/format.js writes money and durations the same way."""

from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

from django import template
from django.template import RequestContext
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join

from studio.staticfiles import own_files

register = template.Library()


@register.filter
def usd(amount: Decimal | float | None) -> str:
    """Dollars to the cent, and small amounts to two significant digits. An unknown cost is never shown as $0."""
    if amount is None or amount == "":
        return "unpriced"
    dollars = Decimal(str(amount))
    if not dollars:
        return "$0"
    places = max(2, 1 - dollars.adjusted())
    whole, _, fraction = f"{dollars.quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


@register.filter
def duration(milliseconds: float | None) -> str:
    """310 ms, 6.4 s, 12 s, 3 min 20 s, 2 h 5 min."""
    if milliseconds is None or milliseconds == "":  # type: ignore[comparison-overlap]
        return "–"
    if milliseconds < 999.5:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 9950:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(int(milliseconds / 1000 + 0.5), 60)
    if minutes < 60:
        return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
    return f"{minutes // 60} h {minutes % 60} min"


@register.filter
def moment(when: datetime) -> str:
    """A `<time>`, which the browser rewrites in the viewer's zone."""
    return format_html('<time datetime="{}">{}</time>', when.isoformat(), f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC")


@register.simple_tag(takes_context=True)
def nav_link(context: RequestContext, path: str, label: str) -> str:
    """A link that is marked as current on its own page and on those under it."""
    if f"{context.request.path}/".startswith(f"{path}/"):
        return format_html('<a href="{}" aria-current="page">{}</a>', path, label)
    return format_html('<a href="{}">{}</a>', path, label)


@register.simple_tag
def preload_modules(*folders: str) -> str:
    """Without this, a browser learns of each module only from the one that imports it."""
    modules = (name for name in own_files() if name.endswith(".js") and name.partition("/")[0] in folders)
    return format_html_join("", '<link rel="modulepreload" href="{}">', ([static(name)] for name in modules))
