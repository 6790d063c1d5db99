"""Names that look like paths or headers stay names."""

import json
from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.studio.runs.ladders import DIARY, SINGLE
from tests.support.studio import Studio, body_of, until

PATHS = ["../../outside", "..\\..\\outside", "..", 'a"\r\nSet-Cookie: outside=1']


@pytest.mark.parametrize("name", [*PATHS, "/outside", "name\n"])
def test_a_ladder_cannot_be_named_like_a_path(api_as, owner, name):
    assert api_as(owner).put(f"/api/ladders/{quote(name, safe='')}", {"source": SINGLE}).status_code in (404, 422)
    assert not owner.ladders.exists()


@pytest.mark.parametrize("name", ["../../outside.yaml", 'a";x=".yaml', "\u202eoutside\t.yaml"])
def test_an_uploads_name_is_sanitized_before_it_comes_back_in_a_header(pages_as, owner, name):
    pages = pages_as(owner)
    page = pages.post("/ladders/upload", {"file": SimpleUploadedFile(name, SINGLE.encode())}).url
    tamed = owner.ladders.get().name
    assert tamed in ("outside", "a")
    assert pages.get(f"{page}/download")["Content-Disposition"] == f'attachment; filename="{tamed}.yaml"'


def test_titles_slate_files_scopes_and_imported_ids_write_nothing_outside_the_runs_folder(tmp_path, provider):
    home, names = tmp_path / "a" / "b" / "c" / "home", [*PATHS, str(tmp_path / "outside")]
    with Studio(home, provider) as studio:
        user = studio.user()
        for name in names:
            ladder = user.save(DIARY.replace("Diary", json.dumps(name)).replace("a.md", json.dumps(name)))
            run = user.finish(ladder, "noted", slateScope=name)["id"]
            [file] = body_of(user.get("/api/slates/files", params={"ladder": ladder, "scope": name}))["files"]
            assert (file["file"], file["content"]) == (name, "noted")

            trace = user.get(f"/api/runs/{run}/trace").text.replace(run, json.dumps(name)[1:-1])
            imported = body_of(user.post("/api/runs/import", content=trace))["id"]
            assert user.get(f"/api/runs/{imported}/export").headers["content-disposition"].count("outside") == 0
            export = user.get(f"/api/runs/{run}/export").text.replace(run, json.dumps(name)[1:-1])
            assert user.post("/api/runs/import", content=export).status_code == 422
        until(lambda: len(list((home / "runs").rglob("*.json"))) >= len(names), "the run traces")
    strays = [path for path in tmp_path.rglob("*") if path.is_file() and not path.is_relative_to(home / "runs")]
    assert {path.parent for path in strays} <= {home, home / "drivers"}
    assert not any("outside" in path.name for path in strays)
