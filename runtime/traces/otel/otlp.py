"""A trace as the body of an OTLP request. Importing this module loads protobuf."""

from collections.abc import Mapping
from datetime import datetime

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, InstrumentationScope, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2 as pb

from runtime.traces.otel.spans import OPERATION, Attribute, Span, Trace


def encode(trace: Trace, resource: Mapping[str, str]) -> bytes:
    spans = [_span(trace, span) for span in trace.spans]
    scoped = pb.ScopeSpans(scope=InstrumentationScope(name="ladder-studio"), spans=spans)
    described = pb.ResourceSpans(resource=Resource(attributes=_attributes(resource)), scope_spans=[scoped])
    body: bytes = ExportTraceServiceRequest(resource_spans=[described]).SerializeToString()
    return body


def _span(trace: Trace, span: Span) -> pb.Span:
    return pb.Span(
        trace_id=trace.id,
        span_id=span.id,
        parent_span_id=span.parent.id if span.parent else trace.caller,
        name=span.name,
        kind=pb.Span.SPAN_KIND_CLIENT if span.attributes.get(OPERATION) == "chat" else pb.Span.SPAN_KIND_INTERNAL,
        start_time_unix_nano=_nanoseconds(span.start),
        end_time_unix_nano=_nanoseconds(span.end or span.start),
        attributes=_attributes(span.attributes),
        status=pb.Status(code=pb.Status.STATUS_CODE_ERROR, message=span.error) if span.error else None,
    )


def _nanoseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000) * 1_000_000


def _attributes(attributes: Mapping[str, Attribute]) -> list[KeyValue]:
    return [KeyValue(key=key, value=_value(value)) for key, value in attributes.items()]


def _value(value: Attribute) -> AnyValue:
    match value:
        case str():
            return AnyValue(string_value=value)
        case bool():
            return AnyValue(bool_value=value)
        case int() if value.bit_length() < 64:
            return AnyValue(int_value=value)
        case list():
            return AnyValue(array_value=ArrayValue(values=[_value(each) for each in value]))
        case _:
            return AnyValue(double_value=value)
