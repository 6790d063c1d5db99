import pytest

from studio.ladders.library import save_ladder

QUERY = "?ladder=@alice/diary&slate=Memory&folder=notes&file=log.md"
PAGE = f"/slates/files{QUERY}"


@pytest.fixture
def alice(pages_as, owner, version):
    return pages_as(owner)


def test_with_no_slates_the_page_says_what_to_do(pages_as, owner):
    assert "Open Reflexion" in pages_as(owner).get("/slates").text


def test_a_ladder_is_listed_before_and_after_it_is_written(alice, write):
    assert "Nothing stored yet" in alice.get("/slates").text
    write("one")
    listed = alice.get("/slates").text
    assert "1 file" in listed
    assert "Nothing stored yet" not in listed


def test_the_form_saves_content_as_typed_and_metatags_by_their_types(alice, store):
    typed = {
        "base": 0,
        "content": "\r\n a\r\nb ",
        "metatag-tags": '["x"]',
        "metatag-score": "4",
        "metatag-content": "4",
    }
    assert alice.post(PAGE, typed).status_code == 302
    [file] = store.files()
    assert (file.content, file.metatags) == ("\n a\nb ", {"tags": ["x"], "score": 4, "content": "4"})


def test_metatag_boxes_keep_their_names_when_the_ladder_changes(alice, owner, version, store, write):
    write(["kept"], metatag="tags")
    save_ladder(owner, "diary", version.source.replace("{ name: score, type: number }, ", ""))
    typed = {"base": 1, "content": "first", "metatag-content": "note"}
    refused = alice.post(PAGE, typed | {"metatag-score": "4"})
    assert (refused.status_code, "no longer declares the metatag" in refused.text) == (422, True)
    alice.post(PAGE, typed)
    assert store.files()[0].metatags == {"tags": ["kept"], "content": "note"}


def test_a_field_left_alone_is_not_rewritten(alice, store, write):
    write("a\r\nb", on="overwrite")
    alice.post(PAGE, {"base": 1, "content": "a\r\nb", "metatag-score": "1"})
    assert store.files()[0].content == "a\r\nb"


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        ({"content": "typed " * 10}, "may hold 10"),
        ({"content": "typed", "metatag-tags": "x, y"}, "not valid JSON"),
        ({"content": "typed", "metatag-score": "1e999"}, "Not saved"),
    ],
)
def test_a_refused_edit_comes_back_with_what_was_typed(alice, store, typed, says):
    page = alice.post(PAGE, {"base": 0, **typed})
    assert (page.status_code, says in page.text, typed["content"] in page.text) == (422, True, True)
    assert store.files() == []


def test_a_conflicting_edit_shows_what_it_would_overwrite_and_can_then_be_saved(alice, store, write):
    write("theirs")
    page = alice.post(PAGE, {"base": 0, "content": "mine"})
    assert (page.status_code, '<del class="line">theirs</del>' in page.text) == (409, True)
    assert store.files()[0].content == "first\n\ntheirs"
    alice.post(PAGE, {"base": page.context["form"]["base"].value(), "content": "mine"})
    assert store.files()[0].content == "mine"


def test_the_history_links_to_the_run_and_restores(alice, store, write):
    write("<i>one</i>")
    alice.post(f"/slates/file/reset{QUERY}", {"base": 1})
    page = alice.get(PAGE).text
    assert 'href="/runs/run-1"' in page
    assert "&lt;i&gt;one" in page
    assert "has changed" in alice.post(f"/slates/file/restore{QUERY}", {"base": 1, "revision": 1}, follow=True).text
    alice.post(f"/slates/file/restore{QUERY}", {"base": 2, "revision": 1})
    assert store.files()[0].content == "first\n\n<i>one</i>"


def test_older_revisions_are_on_further_pages(alice, write):
    for number in range(12):
        write(str(number), on="overwrite")
    assert [revision.number for revision, _ in alice.get(f"{PAGE}&page=2").context["history"]] == [2, 1]


def test_an_undeclared_file_is_marked(alice, owner, version, write):
    write("one")
    save_ladder(owner, "diary", version.source.replace("log.md", "new.md"))
    assert "no longer declares this file" in alice.get(PAGE).text


def test_someone_else_finds_nothing(pages_as, other_user, version):
    bob = pages_as(other_user)
    assert bob.get(PAGE).status_code == bob.post(f"/slates/reset{QUERY}").status_code == 404
