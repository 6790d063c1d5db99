"""Reads OpenTelemetry's standard variables. No error quotes a value, since it may be a secret."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from pydantic import AnyHttpUrl

from studio.environment import read

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
_OWN_HEADERS = ("content-type", "content-length", "content-encoding", "transfer-encoding")


@dataclass(frozen=True, slots=True)
class Collector:
    variable: str
    """The one that gave the address."""
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    resource: dict[str, str]
    captures_content: bool


def collector() -> tuple[Collector | None, str]:
    """The collector, or what is wrong with its variables. That is not fatal, as they may be for other programs."""
    try:
        return _read_collector(), ""
    except ImproperlyConfigured as error:
        return None, str(error)


def _read_collector() -> Collector | None:
    variable = _most_specific("ENDPOINT")
    if read("OTEL_TRACES_EXPORTER", str, "") == "none" or not read(variable, str, ""):
        return None
    if read(protocol := _most_specific("PROTOCOL"), str, "http/protobuf") != "http/protobuf":
        raise ImproperlyConfigured(f"{protocol} is not http/protobuf, the only protocol that the studio sends.")
    url = urlsplit(str(read(variable, AnyHttpUrl, None)))
    if "TRACES" not in variable:
        url = url._replace(path=f"{url.path.rstrip('/')}/v1/traces")
    resource = {"service.name": "ladder-studio"} | _pairs("OTEL_RESOURCE_ATTRIBUTES")
    resource["service.name"] = read("OTEL_SERVICE_NAME", str, resource["service.name"])
    content = read("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", str, "").lower() == "true"
    return Collector(variable, url.geturl(), _headers(_most_specific("HEADERS")), resource, content)


def _most_specific(option: str) -> str:
    for_traces = f"OTEL_EXPORTER_OTLP_TRACES_{option}"
    return for_traces if read(for_traces, str, "") else f"OTEL_EXPORTER_OTLP_{option}"


def _pairs(variable: str) -> dict[str, str]:
    pairs = [entry.partition("=") for entry in read(variable, str, "").split(",") if entry.strip()]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise ImproperlyConfigured(f"{variable} must look like name=value,name=value. Write a comma in a value as %2C.")
    return {unquote(name).strip(): unquote(value).strip() for name, _, value in pairs}


def _headers(variable: str) -> dict[str, str]:
    headers = {name.lower(): value for name, value in _pairs(variable).items()}
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise ImproperlyConfigured(
                f"{variable} has a header that HTTP does not allow. A name has no spaces or colons, "
                "and a value is printable ASCII, as in authorization=Bearer%20KEY."
            )
        if name in _OWN_HEADERS:
            raise ImproperlyConfigured(
                f"{variable} may not set {name}, which describes the body that the studio sends."
            )
    return headers
