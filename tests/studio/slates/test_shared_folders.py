"""A shared folder has one copy, which its ladder's author fills and everyone reads."""

import json
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runtime.engine.slates.files import declared_files
from runtime.events import RunOptions, SlateLoaded
from runtime.events.packing import pack
from studio.experiments.pinning import LadderPinner
from studio.ladders.library import save_ladder, share_ladder
from studio.refusals import Invalid
from studio.slates.editing import SlateEditor
from studio.slates.store import SlateStore
from tests.support.storage import prose
from tests.support.studio import body_of

SOURCE = """
name: Support
exit: a
slates:
  - title: K
    folders:
      - { name: policy, shared: true, files: [{ name: tone.md, init: kind }] }
      - { name: notes, files: [{ name: log.md }] }
steps:
  - id: a
    systemPrompt: GO
    fields:
      - { name: Policy, type: slateRead, from: { slate: K, folder: policy } }
      - { name: Index, type: slateRead, from: { slate: K, folder: policy, metatag: index } }
"""
FOLDER = {"ladder": "@alice/support", "slate": "K", "folder": "policy"}
REFUNDS = FOLDER | {"file": "refunds.md"}


@pytest.fixture
def version(owner):
    version = save_ladder(owner, "support", SOURCE)
    share_ladder(version.ladder, True)
    return version


@pytest.fixture
def alice(api_as, owner, version):
    return api_as(owner)


def found(user, version, scope=""):
    stored = SlateStore(user.pk, "@alice/support", scope).files_for(version.program)
    return {file.file: file.content for file in declared_files(version.program.ladder, stored) if file.content}


def upload(client, files):
    uploads = [SimpleUploadedFile("file", data) for data in files.values()]
    return client.post(f"/slates/upload?{urlencode(FOLDER)}", {"files": uploads, "paths": json.dumps(list(files))})


@pytest.mark.parametrize(
    "key",
    [
        "slateWrite: { to: { slate: K, folder: policy, file: tone.md } }",
        "slateEdit: { to: { slate: K, folder: policy } }",
        "then: { write: { to: { slate: K, folder: policy }, from: input.context } }",
    ],
)
def test_a_ladder_cannot_write_to_one(owner, key):
    with pytest.raises(Invalid) as refusal:
        save_ladder(owner, "writer", f"{SOURCE}    {key}\n")
    assert "shared folder" in f"{refusal.value} {vars(refusal.value)}"


def test_everyone_reads_the_one_copy_and_only_the_author_changes_it(
    alice, api_as, pages_as, other_user, owner, version
):
    for content in ("30 days", "60 days"):
        alice.put("/api/slates/file", REFUNDS | {"content": content, "scope": content})
    alice.post("/api/slates/reset", {"ladder": "@alice/support"})
    bob = api_as(other_user)
    refusals = [
        bob.put("/api/slates/file", REFUNDS | {"content": "never"}),
        bob.patch("/api/slates/file", REFUNDS | {"baseRevision": 2, "content": "never"}),
        bob.post("/api/slates/file/restore", REFUNDS | {"baseRevision": 2, "revision": 1}),
        bob.get("/api/slates/file/revisions", REFUNDS),
        bob.delete(f"/api/slates/file?{urlencode(REFUNDS)}"),
        upload(pages_as(other_user), {"refunds.md": b"never"}),
    ]
    assert [each.status_code for each in refusals] == [403] * 6
    assert found(other_user, version, "acme") == {"tone.md": "kind", "refunds.md": "60 days"}
    page = pages_as(other_user).get("/slates/files", REFUNDS).text
    assert "60 days" in page
    assert "30 days" not in page

    share_ladder(version.ladder, False)
    assert found(other_user, version) == {"tone.md": "kind"}
    assert alice.delete("/api/slates/file", REFUNDS, "application/json").status_code == 204
    assert alice.delete(f"/api/slates/file?{urlencode(FOLDER)}&file=tone.md").status_code == 422
    assert found(owner, version) == {"tone.md": "kind"}


def test_sharing_a_folder_shows_nobodys_own_files_and_each_pinned_version_gets_its_own(alice, owner, other_user):
    log = FOLDER | {"folder": "notes", "file": "log.md"}
    assert alice.put("/api/slates/file", log | {"content": "private"}).status_code == 422
    alice.patch("/api/slates/file", log | {"baseRevision": 0, "content": "private"})
    second = save_ladder(owner, "support", SOURCE.replace("name: notes,", "name: notes, shared: true,"))
    assert found(other_user, second) == {"tone.md": "kind"}
    alice.put("/api/slates/file", log | {"content": "public"})
    pinner = LadderPinner(owner, {}, live_tools=False)
    pinned = [pinner.pin(f"local/support@v{number}", RunOptions(dry_run=True), {})[0] for number in (1, 2)]
    assert [[file.content for file in each.slates["@alice/support"]] for each in pinned] == [["private"], ["public"]]


def test_an_upload_is_all_or_none(pages_as, owner, version):
    client, good = pages_as(owner), {"eu/é.md": "\ufeffcafé".encode()}
    names = ["../up.md", "/root.md", "a\\b", "a\nb", " a", "x" * 201]
    contents = ["café".encode("latin-1"), "text".encode("utf-16-le"), b"x" * (4 * 2**20 + 1)]
    for bad in [*({name: b"text"} for name in names), *({"bad.md": data} for data in contents)]:
        assert upload(client, good | bad).status_code == 422, list(bad)
    assert "has a NUL character on line 2" in upload(client, {"bad.md": b"one\ntw\0o"}).text
    assert found(owner, version) == {"tone.md": "kind"}
    assert upload(client, good | {".git/index": b"\0"}).status_code == 302
    assert found(owner, version) == {"tone.md": "kind", "eu/é.md": "café"}


def test_a_folder_holds_a_thousand_files_and_sixteen_megabytes(alice, pages_as, owner, version):
    assert upload(pages_as(owner), {f"{number}.md": b"x" for number in range(999)}).status_code == 302
    assert "1,001 files" in alice.put("/api/slates/file", REFUNDS | {"content": "x"}).text
    editor, large = SlateEditor.open(owner, "@alice/support", ""), "x" * 4 * 2**20
    editor.put("K", "policy", {f"{number}.md": large for number in range(3)})
    with pytest.raises(Invalid, match="at most 16 MB"):
        editor.edit(("K", "policy", "3.md"), 1, large, {})
    assert (len(files := found(owner, version)), files["3.md"]) == (1000, "x")


def test_a_later_run_stores_little_of_many_small_files(owner, version):
    editor, text, packed = SlateEditor.open(owner, "@alice/support", ""), prose(300_000), []
    for change in ({f"{number}.md": text[number * 300 :][:300] for number in range(999)}, {"500.md": "changed"}):
        editor.put("K", "policy", change)
        loaded = SlateLoaded(ladder_id="@alice/support", files=editor.store.files_for(version.program))
        packed.append(pack(loaded, loaded.model_dump_json()))
    first, second = packed
    added = [chunk for digest, chunk in second.chunks.items() if digest not in first.chunks]
    assert len("".join([second.data, *added])) < len(text) / 4


def test_a_run_its_fork_and_its_replay_keep_the_files_of_its_start(studio, provider):
    alice, bob = studio.user("alice"), studio.user("bob")
    source = f"""{SOURCE}      - {{ name: Manifest, type: manifest }}
    slateRead: {{ from: {{ slate: K, folder: policy }}, as: Files, maxRounds: 2, requestMatch: {{ type: object }} }}
"""
    file = REFUNDS | {"ladder": (ladder := alice.save(source, shared=True))}
    body_of(alice.put("/api/slates/file", json=file | {"content": "30 days"}))
    run, own = (user.finish(ladder, slateScope="acme", breakpoints=[{"stepId": "a"}])["id"] for user in (bob, alice))

    def keep(user, run):
        edit = {"kind": "slate", "slate": "K", "folder": "policy", "file": "refunds.md", "content": "60 days"}
        body = {"ifSeq": user.read(run)["lastSeq"], "edits": [edit | {"persist": True}]}
        return user.post(f"/api/runs/{run}/edits", json=body).status_code

    assert [keep(bob, run), keep(alice, own)] == [403, 200]
    bob.act(run, "resume")
    assert bob.settle(run)["status"] == "completed"
    assert "30 days" in provider.prompts[0]
    assert provider.prompts[0].count("refunds.md") >= 3  # The index, the manifest and the tool's index.
    assert bob.settle(bob.act(run, "replay")["id"])["status"] == "completed"
    fork = bob.act(run, "fork", at=bob.events(run, "step_start")[0]["seq"])["id"]
    bob.act(fork, "resume")
    bob.settle(fork)
    bob.finish(ladder)
    assert ["60 days" in prompt for prompt in provider.prompts] == [False, False, True]
