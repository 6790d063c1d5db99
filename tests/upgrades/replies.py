"""What the mock provider says, both when a release is recorded and when today's code takes its runs further."""

import json
import zlib

from tests.support.provider import chunk, ending

CITED_SCORE = 'As shown in [1], it is fine. {"score": 4}'
PLAN = {
    "systemPrompt": "Follow the plan.",
    "nodes": 2,
    "fields": [{"name": "Task", "type": "text", "from": "input.context"}],
}


def script(provider):
    """Each reply depends on the prompt alone, so the order of the tests does not matter."""
    provider.on("[broken]", 400)
    provider.on("[length]", [ending("length")])
    provider.on("[filtered]", [ending("content_filter")])
    provider.on("[filtered midway]", ["It begins well", ending("content_filter")])
    provider.on(["Score it.", "Judge: 1"], CITED_SCORE)
    provider.on("Score it.", '{"score": 5}')
    provider.on(["Draft it.", "Writer: 2"], "I cannot")
    provider.on("List the terms.", lambda prompt: json.dumps([{"term": "échelle", "meaning": checksum(prompt)}, 7]))
    provider.on("Plan it.", f"```json\n{json.dumps(PLAN)}\n```")
    provider.on("Think it over.", lambda prompt: [chunk(reasoning_content="Hmm…"), echo(prompt), ending()])
    provider.on("", echo)


def echo(prompt):
    """The checksum makes a run's answer depend on every prompt that led to it."""
    return f"{prompt.splitlines()[-1].lower()} Déjà vu 🪜 {checksum(prompt)}"


def checksum(prompt):
    return f"{zlib.crc32(prompt.encode()):08x}"
