import jsonschema_rs
import pytest


@pytest.fixture
def alice(api_as, owner):
    return api_as(owner)


def save(client, source, name="helper", **options):
    return client.put(f"/api/ladders/{name}", {"source": source, **options})


def test_each_change_is_a_version_and_old_ones_stay(alice, source):
    assert save(alice, source).json() == {"id": "@alice/helper", "version": 1, "problems": []}
    assert save(alice, source.replace("brief", "kind")).json()["version"] == 2
    assert alice.get("/api/ladders/@alice/helper@v1").json()["source"] == source
    latest = alice.get("/api/ladders/helper").json()
    assert latest["ladder"]["steps"][0]["systemPrompt"] == "Be kind."
    assert alice.get("/api/ladders/local/helper").json() == latest
    assert [each["version"] for each in alice.get("/api/ladders/local/helper/versions").json()["versions"]] == [2, 1]
    assert [(each["id"], each["version"]) for each in alice.get("/api/ladders").json()["ladders"]] == [
        ("@alice/helper", 2)
    ]
    assert "Its latest is v2" in alice.get("/api/ladders/helper@v3").json()["detail"]


def test_the_same_source_makes_no_version_however_it_was_saved(alice, source):
    save(alice, source)
    assert save(alice, source).json()["version"] == 1
    assert save(alice, "\ufeff" + source.replace("\n", "\r\n"), shared=True).json()["version"] == 1
    assert alice.get("/api/ladders/helper").json()["shared"]


def test_an_invalid_ladder_is_refused_with_its_problems_and_nothing_is_saved(alice, source):
    refused = save(alice, source.replace("exit: answer", "exit: anser"))
    assert refused.status_code == 422
    [problem] = refused.json()["problems"]
    assert (problem["severity"], problem["line"], problem["column"], problem["path"]) == ("error", 2, 7, "exit")
    assert problem["message"] in refused.json()["detail"]
    assert alice.get("/api/ladders").json() == {"ladders": []}


def test_warnings_come_with_a_save(alice, source):
    saved = save(alice, f"{source}trace: {{ allSteps: true }}").json()
    assert [problem["severity"] for problem in saved["problems"]] == ["warning"]
    assert alice.get("/api/ladders/helper").json()["problems"] == saved["problems"]


def test_a_source_past_the_limit_gets_413(alice, source):
    refused = save(alice, source + "#" * 2**20)
    assert (refused.status_code, "1 MB" in refused.json()["detail"]) == (413, True)


@pytest.mark.parametrize("name", ["two%20words", ".hidden", "a@v2", "x" * 101, "nul%00", "line%0A"])
def test_a_bad_name_is_refused(alice, source, name):
    assert "cannot be a ladder's name" in save(alice, source, name).json()["detail"]
    assert alice.delete(f"/api/ladders/{name}").status_code == 404


def test_a_save_from_an_old_base_is_refused(alice, source):
    save(alice, source)
    save(alice, source + "# theirs", baseVersion=1)
    refused = save(alice, source + "# mine", baseVersion=1, shared=True)
    assert (refused.status_code, refused.json()["version"]) == (409, 2)
    assert not alice.get("/api/ladders/helper").json()["shared"]
    assert "Choose another name" in save(alice, source, baseVersion=0).json()["detail"]


@pytest.mark.parametrize("who", ["other_user", "operator"])
def test_a_ladder_is_private_until_it_is_shared(alice, api_as, source, who, request):
    other = api_as(request.getfixturevalue(who))
    save(alice, source)
    addresses = ["/api/ladders/@alice/helper", "/api/ladders/@alice/helper@v1", "/api/ladders/@alice/helper/versions"]
    assert {other.get(address).status_code for address in addresses} == {404}
    assert other.get("/api/ladders").json() == {"ladders": []}

    assert alice.patch("/api/ladders/helper", {"shared": True}).json()["shared"]
    save(alice, source + "# still shared")
    assert {other.get(address).status_code for address in addresses} == {200}
    assert other.patch("/api/ladders/helper", {"shared": False}).status_code == 404
    assert other.delete("/api/ladders/helper").status_code == 404

    alice.patch("/api/ladders/helper", {"shared": False})
    assert {other.get(address).status_code for address in addresses} == {404}


def test_delete(alice, source):
    save(alice, source)
    assert alice.delete("/api/ladders/helper").status_code == 204
    assert alice.get("/api/ladders/helper").status_code == 404


def test_validate_saves_nothing(alice, source):
    assert alice.post("/api/validate", {"source": source}).json()["ladder"]["exit"] == "answer"
    checked = alice.post("/api/validate", {"source": "name: ["}).json()
    assert (checked["ladder"], checked["problems"][0]["severity"]) == (None, "error")
    assert alice.get("/api/ladders").json() == {"ladders": []}


def test_only_the_schema_is_public(client, db):
    schema = jsonschema_rs.validator_for(client.get("/api/ladder.schema.json").json())
    assert schema.is_valid({"name": "A", "exit": "a", "steps": [{"id": "a"}]})
    assert not schema.is_valid({"name": "A"})
    assert client.get("/api/ladders").status_code == client.post("/api/validate").status_code == 401


def test_sharing_names_the_private_ladders_that_a_run_can_reach(alice, source):
    save(alice, source, "expert")
    save(alice, f"{source}    then: {{ jump: {{ ladderId: local/expert }} }}", "middle", shared=True)
    save(alice, f"{source}    then: {{ jump: {{ ladderId: local/middle }} }}")
    [warning] = alice.patch("/api/ladders/helper", {"shared": True}).json()["warnings"]
    assert warning.startswith("@alice/helper hands off to @alice/expert, which is private.")
    save(alice, f"{source}    then: {{ jump: {{ ladderId: local/helper }} }}", "expert", shared=True)
    assert alice.patch("/api/ladders/helper", {"shared": True}).json()["warnings"] == []
