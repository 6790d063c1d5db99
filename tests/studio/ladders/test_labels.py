import pytest

from runtime.experiments.tables import Table
from studio.datasets.library import save_dataset
from studio.experiments.models import Experiment
from studio.ladders.handoffs import find_target
from studio.ladders.library import find_version, save_ladder
from studio.ladders.models import Label

PROD = "/api/ladders/helper/labels/prod"


@pytest.fixture
def alice(api_as, owner, source):
    save_ladder(owner, "helper", source)
    save_ladder(owner, "helper", f"{source}# 2")
    client = api_as(owner)
    assert client.put(PROD, {"version": 1}).json()["movedBy"] == "alice"
    return client


def test_a_run_keeps_the_version_that_the_label_had(alice):
    def start():
        return alice.post("/api/runs", {"ladder": "local/helper@prod", "input": "Hi", "dryRun": True}).json()["id"]

    def found(label):
        return [run["id"] for run in alice.get("/api/runs", {"ladder": f"local/helper@{label}"}).json()["runs"]]

    first = start()
    alice.put(PROD, {"version": 2})
    second = start()
    assert [alice.get(f"/api/runs/{run}").json()["version"] for run in (first, second)] == [1, 2]
    assert (found("prod"), found("other")) == ([second], [])


def test_a_label_follows_renaming_and_sharing(alice, api_as, owner, other_user):
    assert "prod" not in api_as(other_user).get("/api/ladders/@alice/helper@prd").json()["detail"]
    alice.patch("/api/ladders/helper", {"name": "aide", "shared": True})
    within = find_version(owner, "local/aide").program
    assert str(find_target(other_user, "local/helper@prod", within)) == "@alice/aide@v1"
    assert 'Did you mean "prod"?' in api_as(other_user).get("/api/ladders/@alice/aide@prd").json()["detail"]


@pytest.mark.parametrize(
    ("label", "version", "status"),
    [("v2", 1, 422), ("Prod", 1, 422), ("a_b", 1, 422), ("prod", True, 422), ("prod", 3, 404), ("prod", 10**30, 404)],
)
def test_a_bad_label_or_version_changes_nothing(alice, label, version, status):
    before = alice.get("/api/ladders/helper/labels").json()
    assert alice.put(f"/api/ladders/helper/labels/{label}", {"version": version}).status_code == status
    assert alice.get("/api/ladders/helper/labels").json() == before


def test_only_the_owner_moves_and_removes_labels_on_the_page(alice, pages_as, owner, other_user):
    alice.patch("/api/ladders/helper", {"shared": True})
    mine, theirs = pages_as(owner), pages_as(other_user)
    assert "Move to version 2" in mine.get("/ladders/local/helper/versions").text
    shown = theirs.get("/ladders/@alice/helper/versions").text
    assert "by alice" in shown
    assert "Move to" not in shown
    assert "@alice/helper@prod" in theirs.get("/ladders/@alice/helper@prod/api").text
    for action in ("label", "unlabel"):
        assert theirs.post(f"/ladders/@alice/helper@v2/{action}", {"label": "prod"}).status_code == 403

    mine.post("/ladders/local/helper@v2/label", {"label": "prod"})
    assert alice.get(PROD).json()["version"] == 2
    mine.post("/ladders/local/helper@v2/unlabel", {"label": "prod"})
    assert not Label.objects.exists()


def test_the_versions_page_shows_only_the_viewers_experiments(alice, pages_as, owner, other_user):
    alice.patch("/api/ladders/helper", {"shared": True})
    save_dataset(owner, "sums", Table(["input"], [{"input": "1+1"}]))
    plan = {"name": "Trial of prod", "ladder": "local/helper@prod", "dataset": "sums", "maxSpend": 1}
    plan["variants"] = [{"name": name, "dryRun": True} for name in "ab"]
    started = alice.post("/api/experiments", plan)
    assert started.status_code < 300, started.json()

    def count(user, version):
        return pages_as(user).get(f"/ladders/@alice/helper@v{version}/versions").text.count("Trial of prod")

    assert (count(owner, 1), count(owner, 2), count(other_user, 1)) == (1, 1, 0)
    assert pages_as(owner).get("/ladders/local/helper/versions").context["experiments"][0].number == 1
    Experiment.objects.update(playground_id="p")
    assert count(owner, 1) == 0
