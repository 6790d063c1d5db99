import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from studio.ladders.library import find_version, save_ladder

HELPER = "/ladders/@alice/helper"


@pytest.fixture
def alice(pages_as, owner):
    return pages_as(owner)


def upload(client, name, content):
    return client.post("/ladders/upload", {"file": SimpleUploadedFile(name, content)}, follow=True)


def test_an_example_opens_as_ones_own_with_the_ladder_it_hands_off_to(alice, owner):
    assert "Open the first example" in alice.get("/ladders").text
    assert alice.post("/ladders/examples/router").url == "/ladders/@alice/router"
    assert alice.post("/ladders/examples/router").url == "/ladders/@alice/router"
    assert find_version(owner, "local/best-of-n").title == "Best of N"
    assert alice.post("/ladders/examples/none").status_code == 404


def test_an_edited_example_is_listed_as_ones_own_and_the_original_can_be_had_again(alice, owner):
    alice.post("/ladders/examples/router")
    assert "@alice/router" not in alice.get("/ladders").text
    save_ladder(owner, "router", find_version(owner, "local/router").source + "# mine")
    assert "@alice/router" in alice.get("/ladders").text
    assert alice.post("/ladders/examples/router").url == "/ladders/@alice/router-2"


def test_the_library_searches_own_and_shared_ladders(alice, owner, other_user, source):
    save_ladder(owner, "helper", source)
    save_ladder(other_user, "open", source.replace("Helper", "<b>Poet</b>"), shared=True)
    save_ladder(other_user, "closed", source.replace("Helper", "Poet"))
    found = alice.get("/ladders?q=poet").text
    assert "&lt;b&gt;Poet" in found
    assert "closed" not in found
    assert "@alice/helper" not in found
    assert "No ladder matches" in alice.get("/ladders?q=zzz").text


def test_an_upload_comes_back_as_the_same_download(alice, source):
    text = source.replace("brief", "简短").replace("\n", "\r\n")
    assert upload(alice, "My helper (1).yml", text.encode("utf-8-sig")).request["PATH_INFO"].endswith("/My-helper-1")
    download = alice.get("/ladders/@alice/My-helper-1/download")
    assert download.text == text
    assert download["Content-Disposition"] == 'attachment; filename="My-helper-1.yaml"'


@pytest.mark.parametrize(("text", "says"), [("name: [", "not valid"), (None, "already have a ladder")])
def test_an_upload_that_cannot_be_saved_opens_as_a_draft(alice, owner, source, text, says):
    save_ladder(owner, "helper", source)
    text = text or source + "# newer"
    page = upload(alice, "helper.yaml", text.encode())
    assert says in page.text
    assert page.context["page_data"]["uploaded"] == {"name": "helper", "source": text}
    assert find_version(owner, "local/helper").number == 1


@pytest.mark.parametrize(
    ("content", "says"),
    [("name: é".encode("latin-1"), "UTF-8"), ("name: a".encode("utf-16-le"), "UTF-8"), (b"#" * (2**20 + 9), "1 MB")],
    ids=["latin-1", "utf-16", "large"],
)
def test_an_upload_that_is_not_a_ladders_text_says_why(alice, content, says):
    assert says in upload(alice, "a.yaml", content).text


def test_versions_are_compared_and_restored(alice, owner, source):
    for word in ("brief", "kind", "bold"):
        save_ladder(owner, "helper", source.replace("brief", word))
    assert "<mark>kind</mark>" in alice.get(f"{HELPER}/versions").text
    assert "<mark>brief</mark>" in alice.get(f"{HELPER}/versions?against=1").text
    alice.post(f"{HELPER}@v1/restore")
    latest = find_version(owner, "local/helper")
    assert (latest.number, latest.source) == (4, source)


def test_someone_else_can_read_and_duplicate_a_shared_ladder_but_not_change_it(
    alice, pages_as, owner, other_user, source
):
    save_ladder(owner, "helper", source)
    bob = pages_as(other_user)
    pages, changes = ["", "/edit", "/versions", "/download"], ["/restore", "/share", "/delete"]
    assert {bob.get(HELPER + page).status_code for page in pages} == {404}
    assert {bob.post(HELPER + action).status_code for action in [*changes, "/duplicate", "/compare"]} == {404}

    alice.post(f"{HELPER}/share", {"shared": "yes"})
    assert {bob.get(HELPER + page).status_code for page in pages} == {200}
    assert {bob.post(HELPER + action).status_code for action in changes} == {403}
    assert [bob.post(f"{HELPER}/duplicate").url for _ in range(2)] == [
        "/ladders/@bob/helper/edit",
        "/ladders/@bob/helper-2/edit",
    ]
    assert not find_version(other_user, "local/helper").ladder.shared


def test_delete_says_that_runs_stay(alice, owner, source):
    save_ladder(owner, "helper", source)
    assert "Its runs stay" in alice.get(HELPER).text
    assert alice.get(f"{HELPER}/delete").status_code == 405
    alice.post(f"{HELPER}/delete")
    assert alice.get(HELPER).status_code == 404


@pytest.mark.parametrize("action", ["delete", "share", "restore", "duplicate", "upload"])
def test_a_deleted_ladders_page_cannot_act_on_the_one_that_took_its_name(alice, owner, source, action):
    serial = save_ladder(owner, "helper", source).ladder.pk
    alice.post(f"{HELPER}/delete")
    save_ladder(owner, "helper", source)
    assert alice.post(f"{HELPER}/{action}", {"serial": serial}).status_code == 409
    assert alice.get(f"/api/latest-version?serial={serial}").json() == {"latest": None}


@pytest.mark.parametrize(("name", "says"), [("helper", "already have"), ("a b", "cannot be"), ("", "required")])
def test_a_copy_needs_a_name_of_its_own(alice, owner, source, name, says):
    save_ladder(owner, "helper", source)
    assert says in alice.post(f"{HELPER}/duplicate", {"name": name}).text
    assert owner.ladders.count() == 1
