import json

import pytest

from studio.ladders.library import save_ladder, share_ladder

STORE = {"ladder": "@alice/diary"}
LOG = STORE | {"slate": "Memory", "folder": "notes", "file": "log.md"}


@pytest.fixture
def alice(api_as, owner, version):
    return api_as(owner)


def edit(client, base, **change):
    return client.patch("/api/slates/file", LOG | {"baseRevision": base, **change})


def read(client, **query):
    return client.get("/api/slates/file", LOG | query).json()


def test_an_unwritten_file_follows_the_latest_init(alice, owner, version):
    save_ladder(owner, "diary", version.source.replace("first", "newer"))
    log, _ = alice.get("/api/slates/files", {"ladder": "local/diary@v1"}).json()["files"]
    assert log == {
        **{"slate": "Memory", "folder": "notes", "file": "log.md", "content": "newer", "metatags": {}},
        **{"created": None, "modified": None, "revision": 0, "declared": True, "tokens": 2, "tokenLimit": 10},
    }
    assert alice.get("/api/slates").json() == {"slates": [], "more": False}


def test_an_edit_is_what_the_next_run_finds(alice, store):
    assert edit(alice, 0, content="mine", metatags={"tags": ["a"], "score": 4}).json()["revision"] == 1
    edit(alice, 1, metatags={"score": None})
    assert [(file.content, file.metatags) for file in store.files()] == [("mine", {"tags": ["a"]})]


def test_an_edit_that_changes_nothing_leaves_nothing(alice):
    assert edit(alice, 0, content="first").json()["revision"] == 0
    assert alice.get("/api/slates").json()["slates"] == []


def test_a_change_from_a_stale_revision_is_refused(alice, write):
    write("theirs")
    stale = LOG | {"baseRevision": 0}
    refusals = [
        edit(alice, 0, content="mine"),
        alice.post("/api/slates/file/reset", stale),
        alice.post("/api/slates/file/restore", stale | {"revision": 1}),
    ]
    assert {(refused.status_code, refused.json()["revision"]) for refused in refusals} == {(409, 1)}
    assert read(alice)["content"] == "first\n\ntheirs"


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"content": "x" * 41}, "may hold 10"),
        ({"content": "fits", "metatags": {"tags": "one"}}, 'Metatag "tags"'),
        ({"metatags": {"other": 1}}, 'no metatag "other"'),
        ({"scope": "s" * 201}, "200"),
        ({"contnt": "typo"}, "contnt"),
    ],
)
def test_a_bad_edit_is_refused_whole(alice, change, says):
    refused = edit(alice, 0, **change)
    assert (refused.status_code, says in refused.json()["detail"]) == (422, True)
    assert read(alice)["revision"] == 0


def test_a_number_too_large_for_json_is_refused(alice):
    body = json.dumps(LOG | {"baseRevision": 0, "metatags": {"score": 7}}).replace("7", "1e999")
    assert alice.patch("/api/slates/file", body).status_code == 422


def test_revisions_say_who_wrote_and_outlive_a_reset(alice, write, store):
    write("one")
    edit(alice, 1, content="mine", metatags={"score": 1})
    assert alice.post("/api/slates/file/reset", LOG | {"baseRevision": 2}).json()["modified"] is None
    assert store.files() == []

    revisions = alice.get("/api/slates/file/revisions", LOG).json()["revisions"]
    assert [(each["kind"], each["content"], each["user"], each["runId"], each["nodeNumber"]) for each in revisions] == [
        ("reset", "first", "alice", None, None),
        ("edit", "mine", "alice", None, None),
        ("write", "first\n\none", None, "run-1", 2),
    ]
    page = alice.get("/api/slates/file/revisions", LOG | {"before": 3, "limit": 1}).json()
    assert page == {"revisions": revisions[1:2], "more": True}

    restored = alice.post("/api/slates/file/restore", LOG | {"baseRevision": 3, "revision": 2}).json()
    assert (restored["content"], restored["metatags"], restored["revision"]) == ("mine", {"score": 1}, 4)
    assert alice.post("/api/slates/file/restore", LOG | {"baseRevision": 4, "revision": 9}).status_code == 404


def test_a_reset_of_everything_keeps_to_its_scope(alice, write):
    write("one")
    write("two", to="all.md")
    edit(alice, 0, scope="acme", content="theirs")
    listed = alice.get("/api/slates").json()["slates"]
    assert [(each["scope"], each["files"]) for each in listed] == [("acme", 1), ("", 2)]
    assert [file["content"] for file in alice.post("/api/slates/reset", STORE).json()["files"]] == ["first", ""]
    assert read(alice, scope="acme")["content"] == "theirs"


def test_a_file_that_is_no_longer_declared_is_kept(alice, owner, version, write):
    write("one")
    save_ladder(owner, "diary", version.source.replace("log.md", "new.md"))
    files = alice.get("/api/slates/files", STORE).json()["files"]
    assert [(file["file"], file["declared"]) for file in files] == [
        ("new.md", True),
        ("all.md", True),
        ("log.md", False),
    ]
    assert read(alice)["content"] == "first\n\none"
    assert alice.get("/api/slates/file", LOG | {"file": "never.md"}).status_code == 404


def test_others_get_slates_of_their_own_and_keep_only_those(alice, api_as, operator, version, write):
    olga = api_as(operator)
    write("private")
    assert olga.get("/api/slates/files", STORE).status_code == 404

    share_ladder(version.ladder, True)
    assert read(olga)["content"] == "first"
    edit(olga, 0, content="hers")
    assert read(alice)["content"] == "first\n\nprivate"

    share_ladder(version.ladder, False)
    assert [file["content"] for file in olga.get("/api/slates/files", STORE).json()["files"]] == ["hers"]
