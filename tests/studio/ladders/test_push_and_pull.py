import pytest
from django.core.management import call_command

from studio.accounts.users import owner
from studio.ladders.library import find_version, install_examples, rename_ladder, save_ladder
from studio.ladders.models import Label, LadderVersion


@pytest.fixture
def folder(tmp_path, source, monkeypatch, transactional_db):
    monkeypatch.delenv("LADDER_STUDIO_URL", raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/a.yaml").write_bytes(f"\ufeff{source}# é".replace("\n", "\r\n").encode())
    (tmp_path / "in/deep/b.yml").write_text(source)
    (tmp_path / "in/README.md").write_text("Not a ladder.")
    return tmp_path / "in"


@pytest.fixture
def refusal(capsys):
    def refusal(*words):
        with pytest.raises(SystemExit, match="2"):
            call_command(*words)
        return capsys.readouterr().err

    return refusal


def test_files_come_back_exactly_and_make_one_version(folder, tmp_path):
    install_examples(owner())
    call_command("push", "in")
    call_command("push", "in", "in/a.yaml", "--label", "prod")
    assert [find_version(owner(), f"local/{id}").number for id in ("a", "a@prod", "b@prod")] == [1, 1, 1]
    call_command("pull", "out")
    assert {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()} == {
        "a.yaml": (folder / "a.yaml").read_bytes(),
        "b.yaml": (folder / "deep/b.yml").read_bytes(),
    }


def test_one_bad_file_saves_nothing(folder, source, refusal):
    for name, content, message in [
        ("z.yaml", b"name: Z", '"z": The ladder is not valid'),
        ("z.yaml", b"\xff\x00", "z.yaml:1"),
        ("z z.yaml", source.encode(), "cannot be a ladder's name"),
        ("b.json", source.encode(), "would both be saved as b"),
    ]:
        (folder / name).write_bytes(content)
        assert message in refusal("push", "in", "--label", "prod")
        (folder / name).unlink()
    assert "cannot be a label" in refusal("push", "in", "--label", "v1")
    assert "Cannot read" in refusal("push", "in", "missing.yaml")
    assert not LadderVersion.objects.exists()

    rename_ladder(save_ladder(owner(), "a", f"{source}# old").ladder, "b")
    assert "both name @owner/b" in refusal("push", "in", "--label", "prod")
    assert (LadderVersion.objects.count(), Label.objects.count()) == (1, 0)


def test_pull_overwrites_only_what_was_pushed(folder, source, refusal):
    call_command("push", "in")
    save_ladder(owner(), "b", f"{source}# newer")
    call_command("pull", "in")
    assert (folder / "deep/b.yml").read_text().endswith("# newer")

    save_ladder(owner(), "c", source)
    (folder / "a.yaml").write_text("# unsaved work")
    assert "a.yaml has changes that were never pushed" in refusal("pull", "in")
    assert ((folder / "a.yaml").read_text(), (folder / "c.yaml").exists()) == ("# unsaved work", False)
    call_command("pull", "in", "--force")
    assert (folder / "a.yaml").read_bytes().endswith("# é".encode())


def test_both_work_on_a_server(folder, tmp_path, studio, monkeypatch, refusal):
    user = studio.user("pusher")
    for address, key, message in [
        ("studio", user.key, "must be the studio's address"),
        (studio.url, "", "Set LADDER_KEY"),
        (studio.url, "wrong", "Check LADDER_KEY"),
        (f"{studio.url}/elsewhere", user.key, "Check LADDER_STUDIO_URL"),
    ]:
        monkeypatch.setenv("LADDER_STUDIO_URL", address)
        monkeypatch.setenv("LADDER_KEY", key)
        assert message in refusal("push", "in")

    monkeypatch.setenv("LADDER_STUDIO_URL", f"{studio.url}/")
    call_command("push", "in", "--label", "prod")
    call_command("pull", "out")
    assert user.get("/v1/models/local/a@prod").json()["owned_by"] == "pusher"
    assert (tmp_path / "out/a.yaml").read_bytes() == (folder / "a.yaml").read_bytes()
    assert not LadderVersion.objects.exists()
