import json
import re
import unicodedata
import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import OuterRef, QuerySet, Subquery

LONG = 50_000
NOT_NAMED = ("context", "systemTime", "timezone", "localTime")
REFERENCE = re.compile("\x01([0-9a-f]{32})\x01")
ACCENTS = "".join(map(chr, range(0x300, 0x370)))


def plain_forms() -> dict[int, str | None]:
    forms: dict[str, str | None] = dict(zip("ØøŁłĐđĦħ", "OoLlDdHh", strict=True))
    for letter in map(chr, range(0xC0, 0x2000)):
        base, *marks = list(unicodedata.normalize("NFD", letter))
        if marks and all(mark in ACCENTS for mark in marks):
            forms[letter] = base
    return str.maketrans(forms | dict.fromkeys(ACCENTS + "*`~"))


PLAIN = plain_forms()


def joints(words: list[str]) -> dict[str, None]:
    return dict.fromkeys(f"{before[-3:]} {after[:3]}" for before, after in pairwise(words))


def keywords(text: str) -> str:
    if len(text) > LONG:
        return ""
    changed = [form for word in dict.fromkeys(text.split()) if (form := word.translate(PLAIN)) not in word]
    words = [word for each in text.translate(PLAIN).split() if (word := each.strip("_#>|[]+-"))]
    as_written = joints(text.split(" "))
    return " ".join([*changed, *(joint for joint in joints(words) if joint not in as_written)])


def in_pages(rows: "QuerySet[Any, Any]") -> Iterator[Any]:
    """Rows that begin with their key. SQLite may give a row twice if it is updated under an open cursor."""
    page = list(rows.order_by("pk")[:50])
    while page:
        yield from page
        page = list(rows.order_by("pk").filter(pk__gt=page[-1][0])[:50])


def unpacked(apps: Apps, run: str, packed: str) -> str:
    def chunk(reference: re.Match[str]) -> str:
        if old := apps.get_model("runs", "SharedText").objects.filter(run=run, digest=reference[1]).first():
            return str(old.text)
        chunks = apps.get_model("runs", "Chunk").objects.filter(user__runs=run, digest=reference[1])
        return unpacked(apps, run, zlib.decompress(chunks[0].data).decode())

    return REFERENCE.sub(chunk, packed)


def searchable_text(apps: Apps, run: str, stored: str, start: str | None) -> str:
    try:
        inputs = json.loads(unpacked(apps, run, start or "{}"))["inputs"]
    except (ValueError, LookupError, zlib.error):
        return stored  # One damaged log must not keep the studio from starting.
    context = inputs.get("context", "")
    named = {key: value for key, value in inputs.items() if value and key not in NOT_NAMED}
    conversation = named.get("conversation", "")
    if conversation == f"User: {context}" or (context and context in conversation):
        del named["conversation"]
    lines = [context, *(f"{key}: {value}" for key, value in named.items())]
    return "\n".join(filter(None, lines)).replace("\0", "\ufffd") if named else stored


def fill_inputs(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    inputs = apps.get_model("runs", "RunInput").objects
    starts = apps.get_model("runs", "Event").objects.filter(run=OuterRef("run"), seq=1, type="pipeline_start")
    rows = inputs.values_list("id", "run", "run__title", "text", Subquery(starts.values("data")))
    for id, run, title, stored, start in in_pages(rows):
        text = searchable_text(apps, run, stored, start)
        columns = {"keywords": f"{title[:1000]} {keywords(title[:1000])} {keywords(text)}"}
        if text != stored:
            columns["text"] = text
            apps.get_model("runs", "RunSize").objects.filter(run=run).delete()  # It is measured again when needed.
        inputs.filter(id=id).update(**columns)


def fill_answers(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    runs = apps.get_model("runs", "Run").objects
    for id, output in in_pages(runs.exclude(output=None).values_list("id", "output")):
        if words := keywords(output):
            runs.filter(id=id).update(output_keywords=words)


class Migration(migrations.Migration):
    dependencies = [("runs", "0012_search_keywords")]

    operations = [
        migrations.RunPython(fill_inputs, migrations.RunPython.noop),
        migrations.RunPython(fill_answers, migrations.RunPython.noop),
    ]
