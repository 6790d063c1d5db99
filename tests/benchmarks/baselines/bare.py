"""The lower bound: httpx and `json.loads`, with nothing recorded."""

import asyncio
import json
import sys
from functools import partial

import httpx

from tests.benchmarks.baselines.protocol import serve_requests
from tests.benchmarks.shapes import CLOSING, QUESTION


async def call(client, prompt):
    body = {"model": "scripted", "messages": [{"role": "user", "content": prompt}], "stream": True}
    tokens = []
    async with client.stream("POST", "/chat/completions", json=body) as response:
        async for line in response.aiter_lines():
            if line.startswith("data: {"):
                for choice in json.loads(line[6:])["choices"]:
                    if text := choice["delta"].get("content"):
                        tokens.append(text)
    return tokens


async def run(client, shape):
    texts, seen = [QUESTION] * shape.nodes, 0
    for _ in range(shape.steps):
        replies = await asyncio.gather(*(call(client, shape.prompt(text)) for text in texts))
        texts = ["".join(reply) for reply in replies]
        seen += sum(map(len, replies))
    if shape.nodes > 1:
        await call(client, CLOSING.prompt(""))
    return seen


async def main(url):
    async with httpx.AsyncClient(base_url=url, timeout=60) as client:
        await serve_requests(partial(run, client))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
