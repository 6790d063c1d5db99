import ast
import sys
import zlib

import pytest
from django.core.management import call_command
from django.db import connection, migrations, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from studio.runs.models import Chunk, Event, Run, RunInput, SharedText
from studio.runs.search.text_index import containing
from studio.traces.models import Origin
from tests.support.studio import ROOT

pytestmark = pytest.mark.django_db(transaction=True)


def store(user, id, text, **columns):
    return RunInput.objects.create(run=Run.objects.create(id=id, user=user, **columns), text=text).run


def find(text):
    return sorted(Run.objects.filter(containing(text)).values_list("id", flat=True))


def migrate(*target):
    call_command("migrate", *target, verbosity=0, skip_checks=True)


@pytest.fixture
def later_migration(monkeypatch):
    """Adds a column to both tables that the triggers use, which on SQLite rebuilds them."""
    latest = MigrationLoader(connection).graph.leaf_nodes("runs")[0]
    later = migrations.Migration("9999_later", "runs")
    later.dependencies = [latest]
    later.operations = [
        migrations.AddField(model, "extra", models.IntegerField(db_default=0)) for model in ("run", "runinput")
    ]
    load_disk = MigrationLoader.load_disk

    def load_with_later(loader):
        load_disk(loader)
        loader.disk_migrations["runs", later.name] = later

    monkeypatch.setattr(MigrationLoader, "load_disk", load_with_later)
    yield
    migrate(*latest)


def test_no_migration_imports_live_code():
    imported = set()
    for path in ROOT.glob("studio/*/migrations/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {(path, alias.name) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add((path, "." * node.level + (node.module or "")))
    allowed = {"django", *sys.stdlib_module_names}
    assert imported
    assert [(path, module) for path, module in imported if module.partition(".")[0] not in allowed] == []


def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True, verbosity=0, skip_checks=True)


def test_search_finds_old_and_new_runs_after_the_tables_are_rebuilt(owner, later_migration):
    store(owner, "old", "an apple")
    migrate()
    store(owner, "new", "another apple")
    Run.objects.filter(id="old").update(output="a pear")
    assert (find("apple"), find("pear")) == (["new", "old"], ["old"])


def test_search_catches_up_after_a_migrate_that_was_killed_before_its_end(owner, later_migration, monkeypatch):
    store(owner, "kept", "an apple")
    store(owner, "answered", "a question")
    deleted = store(owner, "deleted", "a bad apple")
    with monkeypatch.context() as killed:
        killed.setattr("django.core.management.commands.migrate.emit_post_migrate_signal", lambda *_, **__: None)
        migrate()
    store(owner, "new", "another apple")
    Run.objects.filter(id="answered").update(output="a pear")
    deleted.delete()
    assert (find("apple"), find("pear")) == (["kept", "new"], ["answered"])
    store(owner, "newest", "a plum")
    assert find("plum") == ["newest"]


def test_old_runs_become_searchable_by_title_named_inputs_and_plain_spelling(owner):
    for id, digest in {"release": "a" * 32, "chunked": "b" * 32, "damaged": "c" * 32}.items():
        run = store(owner, id, "Zürich", title="Code review", output="un **ca**fé")
        data = f'{{"inputs":{{"topic":"\x01{digest}\x01","context":"Zürich","timezone":"UTC"}}}}'
        Event.objects.create(run=run, seq=1, instance=0, type="pipeline_start", data=data)
    SharedText.objects.create(run_id="release", digest="a" * 32, text="crème")
    Chunk.objects.create(user=owner, digest="b" * 32, parents=0, data=zlib.compress("crème".encode()))
    migrate("runs", "0011_fill_working_time")
    migrate()
    assert find("zurich cafe review") == ["chunked", "damaged", "release"]
    assert find("creme") == ["chunked", "release"]
    assert RunInput.objects.get(run="release").text == "Zürich\ntopic: crème"


def test_runs_that_were_imported_before_the_field_existed_are_marked(owner):
    store(owner, "own", "", model="p:m")
    Origin.objects.create(run=store(owner, "export", "", model="p:m"))
    Origin.objects.create(run=store(owner, "trace", ""), trace="{}")
    MigrationExecutor(connection).migrate([("traces", "0001_initial")])
    migrate()
    assert dict(Run.objects.values_list("id", "imported_from")) == {"own": "", "export": "export", "trace": "trace"}
