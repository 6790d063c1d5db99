"""A home that a release wrote, opened with today's code on each database."""

import uuid
from contextlib import contextmanager

import httpx

from tests.support.studio import TIMEOUT, body_of
from tests.upgrades.release import ENDED, differences, outcome, resume_to_end


@contextmanager
def signed_in(upgraded, release, name):
    with httpx.Client(base_url=upgraded.studio.url, timeout=TIMEOUT, trust_env=False) as browser:
        browser.get("/signin")
        form = {"username": name, "password": release.secrets["password"]}
        assert browser.post("/signin", data=form, headers={"X-CSRFToken": browser.cookies["csrftoken"]}).is_redirect
        yield browser


def recorded(release, kind):
    return {name: release.runs[name][kind] for name in release.names(kind)}


def test_the_api_still_gives_every_value_that_it_gave(upgraded, release):
    changed = []
    for address, answer in release.read("answers.json").items():
        answer.pop("leftTodayUsd", None)  # It depends on the day of the test.
        changed += differences(answer, body_of(upgraded.answers[address]), address)
    assert changed == []


def test_events_are_unchanged(upgraded, release):
    for name in (*release.names("replayed"), *release.names("resumed")):
        events, today = release.events(name), upgraded.events[name]
        went_on = release.runs[name]["status"] in ("queued", "running")
        assert (today[: len(events)] if went_on else today) == events, name


def test_an_imported_trace_is_given_back_as_it_came(upgraded, release):
    run = release.runs["imported-trace"]["id"]
    assert upgraded.alice.get(f"/api/runs/{run}/export").content == release.export("imported-trace")


def test_passwords_and_roles_are_kept(upgraded, release):
    for name, status in {"owner": 200, "alice": 403}.items():
        with signed_in(upgraded, release, name) as browser:
            assert browser.get("/settings/providers").status_code == status


def test_pages_open(upgraded, release):
    runs = {name: f"/runs/{run['id']}" for name, run in release.runs.items() if run["user"] == "alice"}
    comparison = f"{runs['fork']}/compare/{release.runs['retried']['id']}"
    ladders = [f"/ladders/@alice/review{page}" for page in ("", "/edit", "/versions")]
    pages = [*runs.values(), comparison, *ladders, "/runs", "/ladders", "/slates/files?ladder=@alice/review", "/cost"]
    with signed_in(upgraded, release, "alice") as browser:
        assert {page: browser.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)


def test_a_new_run_uses_the_stored_provider_with_its_key_and_price(upgraded, release, mock_provider):
    run = upgraded.alice.finish("local/pair")
    assert (run["status"], run["version"], run["model"]) == ("completed", 3, "lab:scripted")
    assert run["costUsd"] == 2 * (10 * 1.5 + 5 * 2.25) / 1_000_000
    assert mock_provider.requests[-1].headers["authorization"] == f"Bearer {release.secrets['providerKey']}"


def test_a_new_run_reads_and_adds_to_a_stored_slate(upgraded):
    alice = upgraded.alice
    file = {"ladder": "@alice/review", "scope": "équipe", "slate": "Memory", "folder": "notes", "file": "log.md"}
    before = body_of(alice.get("/api/slates/file", params=file))
    run = alice.finish("local/review", slateScope="équipe")
    after = body_of(alice.get("/api/slates/file", params=file))
    assert after["revision"] == before["revision"] + 1
    assert after["content"].startswith(f"{before['content']}\n\nthink it over.")
    assert alice.slates(run["id"])["Memory/notes/log.md"] == after["content"]


def test_a_ladder_takes_a_new_version(upgraded):
    source = body_of(upgraded.alice.get("/api/ladders/refuse"))["source"]
    assert body_of(upgraded.alice.put("/api/ladders/refuse", json={"source": f"{source}# Again\n"}))["version"] == 2


def test_search_finds_old_runs_and_new_ones(upgraded, release):
    def found(text):
        return {run["id"] for run in body_of(upgraded.alice.get("/api/runs", params={"q": text}))["runs"]}

    new = upgraded.alice.finish("local/pair", f"Back in Zürich {uuid.uuid4()}")
    assert found("zürich") >= {new["id"], release.runs["scoped"]["id"]}
    assert release.runs["loops"]["id"] not in found("zürich")
    assert found(new["output"]) == {new["id"]}
    assert release.runs["edited-instruction"]["id"] in found("EN FRANÇAIS")


def test_every_unfinished_run_goes_on_to_the_end_that_the_release_gave_it(upgraded, release):
    runs = {name: release.runs[name] for name in release.names("resumed")}
    ends = {name: outcome(resume_to_end(upgraded.users[run["user"]], run["id"])) for name, run in runs.items()}
    assert ends == recorded(release, "resumed")


def test_runs_fork_and_resume(upgraded, release):
    alice, ends = upgraded.alice, {}
    for name in release.names("forked"):
        run = release.runs[name]["id"]
        fork = alice.act(run, "fork", at=alice.events(run, "step_start")[-1]["seq"])
        ends[name] = outcome(resume_to_end(alice, fork["id"]))
    assert ends == recorded(release, "forked")


def test_every_ended_run_replays_with_no_call(upgraded, release, mock_provider):
    alice, calls = upgraded.alice, len(mock_provider.requests)
    runs = {name: release.runs[name]["id"] for name in release.names("replayed")}
    replays = {name: alice.act(run, "replay")["id"] for name, run in runs.items()}
    ends = {name: outcome(alice.settle(replay)) for name, replay in replays.items()}
    assert ends == {name: outcome(alice.read(run)) for name, run in runs.items()} == recorded(release, "replayed")
    assert len(mock_provider.requests) == calls


def test_a_new_replay_of_an_old_run_replays_in_turn(upgraded, release):
    """These runs would go differently under later rules, so their replays must carry the old rules on."""
    for name in ("json-after-citation", "edited-instruction", "length", "content-filter"):
        run = release.runs[name]
        for _ in range(2):
            run = upgraded.alice.settle(upgraded.alice.act(run["id"], "replay")["id"])
        assert outcome(run) == release.runs[name]["replayed"], name


def test_exports_import_and_then_replay_or_resume(upgraded, release, mock_provider):
    bob, calls = upgraded.studio.user("bob"), len(mock_provider.requests)
    runs = {name: body_of(bob.post("/api/runs/import", content=release.export(name))) for name in release.runs}
    ended = {name: run["status"] for name, run in release.runs.items() if run["status"] in ENDED}
    assert {name: runs[name]["status"] for name in ended} == ended

    replays = {name: bob.act(runs[name]["id"], "replay")["id"] for name in release.names("replayed")}
    assert {name: outcome(bob.settle(replay)) for name, replay in replays.items()} == recorded(release, "replayed")
    assert len(mock_provider.requests) == calls

    ends = {name: outcome(resume_to_end(bob, runs[name]["id"])) for name in release.names("resumed")}
    assert ends == recorded(release, "resumed")


def test_an_export_of_a_run_that_is_already_there_is_recognised(upgraded, release):
    for name in release.names("replayed"):
        answer = upgraded.alice.post("/api/runs/import", content=release.export(name))
        assert (answer.status_code, answer.json().get("id")) == (200, release.runs[name]["id"]), name
