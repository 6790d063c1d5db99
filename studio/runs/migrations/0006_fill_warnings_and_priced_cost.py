import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F, Q

CUT = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
BILLS = ("node_complete", "turn_complete", "attempt_ended")
MOST_USD = Decimal(10**10 - 1)


def read(apps: Apps, wanted: Q) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The run, type and payload of those events, in order. A run trace is another tool's record, and is left out."""
    events = apps.get_model("runs", "Event").objects
    traces = events.filter(type="trace_imported").values("run")
    rows = events.filter(wanted).exclude(run__in=traces).order_by("run_id", "seq").values_list("run", "type", "data")
    for run, kind, data in rows.iterator():
        try:
            # Not strict, because a reference to a shared text holds control characters.
            yield run, kind, json.loads(data, strict=False, parse_float=Decimal)
        except ValueError:
            continue  # One damaged log must not keep the studio from starting.


def count_warnings(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A cut reply had no warning of its own, so the replies are counted."""
    runs = apps.get_model("runs", "Run").objects
    cut = Q(*(Q(data__icontains=f'"finishReason":"{reason}"') for reason in CUT), _connector=Q.OR)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    cut_answers = set()
    for run, kind, data in read(apps, Q(type__in=["error", "node_failed"]) | Q(cut, type="node_complete")):
        if kind == "node_failed":
            counts[run]["failed_calls"] += 1
        elif kind == "node_complete":
            counts[run]["warnings"] += 1
            if "\0" not in data["output"] and runs.filter(id=run, output=data["output"]).exists():
                cut_answers.add(run)
        elif data.get("nonFatal") and data["code"] not in ("unpriced", "truncated"):
            counts[run]["warnings"] += 1
    for run, columns in counts.items():
        runs.filter(id=run).update(**columns, ending="cut" if run in cut_answers else "whole")


def sum_priced_calls(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    runs = apps.get_model("runs", "Run").objects
    runs.filter(cost_usd__gt=0).update(priced_usd=F("cost_usd"))
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for run, kind, data in read(apps, Q(run__cost_usd=None, type__in=[*BILLS, "forked"])):
        # What a fork inherits is not its own spend.
        sums[run] = Decimal(0) if kind == "forked" else sums[run] + Decimal(data.get("costUsd") or 0)
    for run, priced in sums.items():
        runs.filter(id=run).update(priced_usd=min(priced, MOST_USD))


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_run_warnings_and_priced_cost")]

    operations = [
        migrations.RunPython(count_warnings, migrations.RunPython.noop),
        migrations.RunPython(sum_priced_calls, migrations.RunPython.noop),
    ]
