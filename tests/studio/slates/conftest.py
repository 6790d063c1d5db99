import pytest
from django.db import transaction

from runtime.engine.slates.files import declared_files
from runtime.events import Operation
from studio.ladders.library import save_ladder
from studio.slates.store import Author, SlateStore
from studio.slates.writes import FileWrites, NotPreparedError

SOURCE = """
name: Diary
exit: a
slates:
  - title: Memory
    folders:
      - name: notes
        tokenLimit: 10
        evictionPolicy: reject
        metatags: [{ name: tags, type: "string[]" }, { name: score, type: number }, { name: content, type: string }]
        files: [{ name: log.md, init: first }]
      - name: long
        files: [{ name: all.md }]
steps: [{ id: a, systemPrompt: GO }]
"""


@pytest.fixture
def version(owner):
    return save_ladder(owner, "diary", SOURCE)


@pytest.fixture
def store(owner, version):
    return SlateStore(owner.pk, "@alice/diary", "")


@pytest.fixture
def declared(version):
    """Each file's first state and its folder, by the file's name."""
    ladder = version.program.ladder
    return {file.file: (file, ladder.folder(file.slate, file.folder)) for file in declared_files(ladder)}


@pytest.fixture
def write(store, declared):
    """Write as node 2 of a run would."""

    def write(value, *, to="log.md", on="append", run="run-1", store=store, **options):
        author = Author(run_id=run, step_id="a", node_number=2, loop_index=0)
        writes = FileWrites(store, *declared[to], writes=[(Operation(on=on, value=value, **options), author)])
        while True:
            try:
                with transaction.atomic():
                    return writes.apply()
            except NotPreparedError:
                writes.prepare(writes.read())

    return write
