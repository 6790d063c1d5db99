from types import MappingProxyType

import pytest

from runtime.tools.workspace import MAX_ENTRIES, MAX_WORKSPACE_BYTES, use_files

FILES = MappingProxyType({"a.txt": b"one", "notes/b.txt": "é".encode(), "c.bin": b"\xff"})


def write(path, content="x", **options):
    return {"write": {"path": path, "content": content, **options}}


@pytest.mark.parametrize(
    ("call", "text", "changes"),
    [
        ({"read": {"path": "./notes/b.txt"}}, "é", {}),
        ({"list": {}}, "a.txt\nc.bin\nnotes/b.txt", {}),
        ({"list": {"glob": "**/*.txt"}}, "a.txt\nnotes/b.txt", {}),
        ({"list": {"glob": "*.md"}}, 'No file matches "*.md".', {}),
        (write("new/d.txt", ""), 'Wrote 0 bytes to "new/d.txt".', {"new/d.txt": b""}),
        (write("a.txt", "two", append=True), 'Appended 3 bytes to "a.txt".', {"a.txt": b"onetwo"}),
    ],
)
def test_files_are_read_listed_and_written(call, text, changes):
    output = use_files(FILES, call)
    assert (output.text, output.changes, output.is_error) == (text, changes, False)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ({}, "Send one of"),
        ({"read": "a.txt"}, "Send one of"),
        ({"list": {"glob": 3}}, "Send one of"),
        (write("a.txt", ["x"]), "Send one of"),
        (write("a.txt", append="false"), "Send one of"),
        ({"read": {"path": "missing"}}, "no file"),
        ({"read": {"path": "c.bin"}}, "not UTF-8"),
        (write("/a"), "outside the workspace"),
        (write("notes/../../a"), "outside the workspace"),
        (write(""), "is a folder"),
        (write("notes"), "is a folder"),
        (write("a.txt/b"), "is a file"),
        (write("a\0"), "printable"),
        (write("\ud800"), "printable"),
        (write("a" * 256), "255 bytes"),
        (write("big", "x" * MAX_WORKSPACE_BYTES), "8 MB"),
    ],
)
def test_a_bad_request_is_told_why(call, error):
    output = use_files(FILES, call)
    assert error in output.text
    assert (output.is_error, output.changes) == (True, {})


def test_the_number_of_files_and_folders_is_bounded():
    nearly_full = {str(number): b"" for number in range(MAX_ENTRIES - 1)}
    assert not use_files(nearly_full, write("last")).is_error
    assert "1,000 files and folders" in use_files(nearly_full, write("folder/last")).text
