import pytest

from studio.ladders.gallery import examples
from studio.ladders.library import copy_example, find_version, install_examples, save_ladder


@pytest.fixture
def alice(api_as, owner, source):
    save_ladder(owner, "helper", source)
    return api_as(owner)


def rename(client, old, new, **options):
    return client.patch(f"/api/ladders/{old}", {"name": new, **options})


def test_every_old_id_goes_on_working(alice, other_user, source):
    assert rename(alice, "helper", "aide").json()["id"] == "@alice/aide"
    assert rename(alice, "helper", "butler", shared=True).json()["id"] == "@alice/butler"
    assert alice.put("/api/ladders/helper", {"source": f"{source}# 2"}).json()["id"] == "@alice/butler"
    for name in ("helper", "aide", "butler"):
        assert str(find_version(other_user, f"@alice/{name}@v2")) == "@alice/butler@v2"
    assert rename(alice, "butler", "helper").json()["id"] == "@alice/helper"


def test_an_old_name_passes_to_another_ladder_only_if_it_was_freed(alice, owner, source):
    new = {"source": f"{source}# new", "baseVersion": 0}
    rename(alice, "helper", "aide")
    assert "old name of @alice/aide" in alice.put("/api/ladders/helper", new).json()["detail"]
    assert alice.delete("/api/ladders/helper").status_code == 404

    rename(alice, "aide", "butler", freeOldNames=True)
    assert find_version(owner, "local/helper").ladder.name == "butler"
    assert alice.put("/api/ladders/helper", new).json()["id"] == "@alice/helper"
    assert find_version(owner, "local/helper").source == new["source"]


@pytest.mark.parametrize(("name", "status"), [("other", 409), ("a b", 422)])
def test_a_refused_rename_changes_nothing(alice, owner, source, name, status):
    save_ladder(owner, "other", source)
    assert rename(alice, "helper", name, shared=True).status_code == status
    assert not owner.ladders.get(name="helper").shared


def test_an_example_gives_up_its_name_and_keeps_its_id_until_then(alice, owner, source):
    install_examples(owner)
    example = find_version(owner, "local/router").ladder
    assert alice.put("/api/ladders/router", {"source": source, "baseVersion": 0}).json()["version"] == 1
    assert rename(alice, "helper", "reflexion").json()["id"] == "@alice/reflexion"
    assert copy_example(owner, examples()["router"]) == example
    assert find_version(owner, "local/router").source == source
    alice.delete("/api/ladders/router")
    assert find_version(owner, "local/router").ladder == example
