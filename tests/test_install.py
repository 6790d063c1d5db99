"""The studio as a new user installs it: into a new environment, outside this checkout and with no extras."""

import re
import subprocess
import sys

import httpx
import pytest

from tests.support.studio import ROOT, TIMEOUT, Studio


def uv(*words):
    done = subprocess.run([sys.executable, "-m", "uv", *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("Clone the project with git to test installing it from a git URL.")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.timeout(600)
@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_studio_shows_its_pages_and_runs_a_ladder(package, tmp_path, provider, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", "--constraint", ROOT / "requirements/run.lock", package(tmp_path))
    studio = Studio(tmp_path / "home", provider)
    studio.starts_migrated = False
    studio.program = [tmp_path / "env/bin/ladder-studio"]

    with studio, httpx.Client(base_url=studio.url, follow_redirects=True, trust_env=False, timeout=TIMEOUT) as browser:
        browser.get(studio.sign_in_link())
        run = studio.user().finish("local/first-ladder")
        assert run["status"] == "completed"
        paths = ["/ladders", "/ladders/@owner/first-ladder/edit", "/runs", f"/runs/{run['id']}", "/slates", "/cost"]
        paths += ["/manual", "/manual/language"]
        pages = [browser.get(path).raise_for_status().text for path in [*paths, "/settings/providers", "/api/docs"]]
        assets = set(re.findall(r'(?:src|href)="(/static/[^"]+)"', "".join(pages)))
        assert len(assets) > 10
        assert {browser.get(asset).status_code for asset in assets} == {200}
        assert 'href="/manual/language"' in browser.get("/manual").text
        assert browser.get("/manual/images/paused-run.png").content.startswith(b"\x89PNG")
