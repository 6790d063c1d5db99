from io import StringIO

from django.core.management import call_command

from studio.ladders.views import STARTER


def validate(*paths):
    """The exit code and the lines printed. These tests have no database, and would fail if one were used."""
    printed = StringIO()
    try:
        call_command("validate", *map(str, paths), stdout=printed)
    except SystemExit as ending:
        return ending.code, printed.getvalue().splitlines()
    return 0, printed.getvalue().splitlines()


def test_a_clean_file_prints_nothing():
    assert validate(STARTER) == (0, [])


def test_a_warning_is_printed_and_passes(tmp_path, source):
    (path := tmp_path / "a.yaml").write_text(f"{source}trace: {{ allSteps: true }}")
    code, [line] = validate(path)
    assert (code, line.startswith(f"{path}:6:"), ": warning: " in line) == (0, True, True)


def test_every_file_is_checked(tmp_path, source):
    (path := tmp_path / "my ladder.yaml").write_text(source.replace("exit: answer", "exit: anser"))
    code, lines = validate(tmp_path / "missing.yaml", tmp_path, path, STARTER)
    assert code == 1
    assert lines[:2] == [
        f"{tmp_path}/missing.yaml: error: Cannot read this file. No such file or directory.",
        f"{tmp_path}: error: Cannot read this file. Is a directory.",
    ]
    assert lines[2].startswith(f"{path}:2:7: error: ")
    assert len(lines) == 3


def test_control_characters_never_reach_the_terminal(tmp_path, source):
    (path := tmp_path / "a\x1b[2J\n.yaml").write_text(source.replace("exit: answer", r'exit: "\e[31m\x9b\u202e答"'))
    _, [line] = validate(path)
    assert line.isprintable()
    assert "答" in line
