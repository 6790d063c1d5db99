from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import pytest
from django.db import connection
from django.utils import timezone

from runtime.events import Operation, SlateEdit
from studio.refusals import Conflict
from studio.slates.editing import SlateEditor
from studio.slates.models import Revision, StoredFile
from studio.slates.store import Author, CopyHistory
from studio.slates.writes import FileWrites, NotPreparedError

LOG = ("Memory", "notes", "log.md")


def contents(store):
    return [file.content for file in store.files()]


@pytest.fixture
def keep(store, declared):
    edit = SlateEdit(slate="Memory", folder="notes", file="log.md", content="mine")
    return lambda copy: store.keep(*declared["log.md"], edit, Author("alice", "run-1"), copy)


def read_copy(store, changes):
    copy = CopyHistory(timezone.now(), changes)
    copy.add(*store.files())
    return copy


def test_a_write_starts_from_the_init(store, write):
    assert store.files() == []
    write("one")
    write("x", metatag="tags")
    [file] = store.files()
    assert (file.content, file.metatags) == ("first\n\none", {"tags": ["x"]})
    assert datetime.fromisoformat(file.created) <= datetime.fromisoformat(file.modified)


def test_users_and_scopes_are_kept_apart(store, write, other_user):
    stores = [store, replace(store, scope="a/b"), replace(store, user_id=other_user.pk)]
    for number, each in enumerate(stores):
        write(str(number), on="overwrite", store=each)
    assert [contents(each) for each in stores] == [["0"], ["1"], ["2"]]


def test_appends_at_the_same_moment_are_all_kept(transactional_db, store, write):
    def append(number):
        write(str(number), to="all.md")
        connection.close()

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(append, range(12)))
    assert sorted(map(int, contents(store)[0].split())) == list(range(12))


@pytest.mark.parametrize("earlier", [[], ["earlier"]])
def test_writes_prepared_before_another_change_are_not_stored_over_it(owner, store, declared, write, earlier):
    for text in earlier:
        write(text, to="all.md")
    appends = [(Operation(on="append", value=text), Author()) for text in ("one", "two")]
    writes = FileWrites(store, *declared["all.md"], writes=appends)
    writes.prepare(writes.read())
    write("theirs", to="all.md")
    with pytest.raises(NotPreparedError):
        writes.apply()
    writes.prepare(writes.read())
    writes.apply()
    history = SlateEditor.open(owner, store.ladder_id, "").history(("Memory", "long", "all.md"), limit=2)
    assert [each.before.split() for each in history] == [[*earlier, "theirs", "one"], [*earlier, "theirs"]]
    assert contents(store)[0].split() == [*earlier, "theirs", "one", "two"]


def test_the_history_goes_on_across_a_reset_and_a_new_init(owner, store, declared, write):
    write("one")
    SlateEditor.open(owner, store.ladder_id, "").reset(LOG)
    file, folder = declared["log.md"]
    declared["log.md"] = file.model_copy(update={"content": "new"}), folder
    write("two")
    history = SlateEditor.open(owner, store.ladder_id, "").history(LOG, limit=3)
    assert [each.content for each in history] == ["new\n\ntwo", "first", "first\n\none"]


def test_a_refused_write_leaves_nothing(write):
    write("x" * 100)
    assert not StoredFile.objects.exists()


def test_slates_go_with_their_ladder_and_a_late_write_is_dropped(version, write):
    write("one")
    version.ladder.delete()
    write("two")
    assert not StoredFile.objects.exists()


def test_a_ladder_run_from_a_file_has_slates_too(owner, store, write):
    from_file = replace(store, ladder_id="file:/tmp/diary.yaml")
    write("one", store=from_file)
    assert contents(from_file) == ["first\n\none"]
    [entry] = SlateEditor.open(owner, from_file.ladder_id, "").entries()
    assert (entry.file.content, entry.declared) == ("first\n\none", False)


def test_any_text_is_stored_as_it_is(store, write):
    write('"\0\\ 答\r\n', to="all.md")
    assert contents(store) == ['"\0\\ 答\r\n']


def test_an_edit_is_kept_over_the_runs_own_writes(store, write, keep):
    write("earlier", run="run-0")
    copy = read_copy(store, changes=2)
    write("own")
    keep(copy)
    keep(copy)
    assert contents(store) == ["mine"]


@pytest.mark.parametrize("meanwhile", ["another run", "a reset", "the same run, past its export"])
def test_an_edit_is_not_kept_over_a_change_that_the_run_has_not_seen(owner, store, write, keep, meanwhile):
    write("earlier", run="run-0")
    copy = read_copy(store, changes=0)
    if meanwhile == "a reset":
        SlateEditor.open(owner, store.ladder_id, "").reset(LOG)
    else:
        write("theirs", run="run-2" if meanwhile == "another run" else "run-1")
    before = contents(store)
    with pytest.raises(Conflict):
        keep(copy)
    assert contents(store) == before


def test_every_revision_of_a_long_log_can_be_read_and_they_take_little_room(owner, store, write):
    entries = [f"entry {number} " * 20 for number in range(130)]
    for entry in entries:
        write(entry, to="all.md")
    history = SlateEditor.open(owner, store.ladder_id, "").history(("Memory", "long", "all.md"), limit=1000)
    assert [moment.content for moment in history] == ["\n\n".join(entries[:count]) for count in range(130, 0, -1)]
    assert sum(len(str(revision.undo)) for revision in Revision.objects.all()) < len(history[0].content)


def test_a_growing_metatag_is_not_copied_into_every_revision(owner, version, write):
    editor, path = SlateEditor.open(owner, "@alice/diary", ""), ("Memory", "notes", "log.md")
    tags = [f"{number} 面包 " * 40 for number in range(30)]
    for count, tag in enumerate(tags):
        if count % 3:
            write([tag], metatag="tags")
        else:
            editor.edit(path, count, None, {"tags": tags[: count + 1]})
    stored = sum(len(str(revision.metatags)) for revision in Revision.objects.all())
    assert stored < 2 * len(str(tags))
    editor.reset(path)
    write(["new"], metatag="tags")
    history = [each.metatags.get("tags") for each in reversed(editor.history(path, limit=100))]
    assert history == [*(tags[: count + 1] for count in range(30)), None, ["new"]]
    editor.restore(path, 32, 20)
    assert editor.entry(path).file.metatags == {"tags": tags[:20]}
