import json

import pytest

from runtime.tools.mcp import McpToolbox, read_config

URL = "https://tools.example/mcp"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mcp.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_another_client(path, encoding):
    servers = {
        "shop": {
            "type": "stdio",
            "command": "shop",
            "args": ["é", 80],
            "env": {"PORT": 80},
            "autoApprove": [],
            "cwd": None,
        },
        "docs": {"type": "streamable-http", "serverUrl": URL, "users": ["Alice "], "disabled": False},
        "old": {"type": "sse", "url": URL, "disabled": True},
    }
    path.write_text(json.dumps({"mcpServers": servers, "theme": "dark"}, ensure_ascii=False), encoding)
    config = read_config(path)
    assert (list(config.servers), config.problems) == (["shop", "docs"], [])
    assert (config.servers["shop"].args, config.servers["shop"].env) == (("é", "80"), {"PORT": "80"})
    assert (config.servers["docs"].url, config.servers["docs"].users) == (URL, ("alice",))


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({}, 'either "command" or "url"'),
        ({"url": "s3cret"}, "starts with http"),
        ({"url": URL, "type": "sse"}, "SSE is not supported"),
        ({"url": URL, "aprovers": ["bob"]}, 'Did you mean "approvers"'),
        ({"url": URL, "approvers": []}, "Nobody could confirm"),
        ({"url": URL, "approvers": "*"}, '"approvers" is not valid'),
        ({"url": URL, "users": "alice"}, "list of names"),
        ({"url": URL, "timeout": 60000}, "not milliseconds"),
        ({"url": URL, "headers": {"Key": "s3cret\nmore"}}, "one line"),
        ({"url": URL, "headers": {"Key": "${s3cret}"}}, "not expanded"),
        ({"url": URL, "disabledTools": ["refund"]}, "not supported"),
        ({"url": URL, "disabled": "false"}, "true or false"),
        ({"command": "shop", "args": "s3cret"}, "should be a list"),
    ],
)
def test_a_bad_server_is_left_out(path, entry, reason):
    path.write_text(json.dumps({"mcpServers": {"bad": entry, "good": {"url": URL}}}))
    config = read_config(path)
    [problem] = config.problems
    assert list(config.servers) == ["good"]
    assert reason in problem
    assert "s3cret" not in problem


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b'{\n"mcpServers": {},}', "line 2"),
        (b"[]", "must look like"),
        (b'{"mcpServers": {"a": {}, "a": {}}}', "appears twice"),
        (b'{"mcpServers": {"a.b": {}}}', "A server's name"),
        (b'{"caf\xe9": 1}', "UTF-8"),
    ],
)
def test_a_bad_file(path, content, reason):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=reason):
        McpToolbox.from_file(path)
