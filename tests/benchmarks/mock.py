"""An OpenAI-compatible server that uses very little CPU. Each prompt says what to stream (see `shapes.py`).

It prints its port. `GET /status` describes its calls, and `GET /release` lets the held ones go on.
"""

import asyncio
import json
import random
import re
import time
from contextlib import suppress
from itertools import pairwise

INSTRUCTION = re.compile(rb"tokens=(\d+) gap=(\d+) held=(\d) stamped=(\d)")
EXACT_REPLY = re.compile(rb"repeat=(\d+) text=(\w*) end=(\w*)")
TOOL_CALL = re.compile(rb"call=(\w+) arguments=(\w+) times=(\d+)")
CONTENT_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
JSON_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


def framed(data):
    """One server-sent event in an HTTP chunk of its own, as providers send them."""
    return b"%x\r\ndata: %s\n\n\r\n" % (len(data) + 8, data)


def chunk(**rest):
    envelope = {"id": "chatcmpl-mock", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    return json.dumps(envelope | rest).encode()


def delta(finish_reason=None, **delta):
    return chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])


OPENING = STREAM_HEAD + framed(delta(role="assistant", content=""))
WORD = framed(delta(content="word "))
STAMP = delta(content="%d ")


def ending(tokens, reason="stop"):
    usage = {"prompt_tokens": 20, "completion_tokens": tokens, "total_tokens": 20 + tokens}
    return framed(delta(reason)) + framed(chunk(choices=[], usage=usage)) + framed(b"[DONE]") + b"0\r\n\r\n"


def tool_call(name, arguments):
    """The name in one chunk and the arguments in the next four, so that it is as long as a reply of five tokens."""
    cuts = [len(arguments) * quarter // 4 for quarter in range(5)]
    pieces = [{"id": "call", "type": "function", "function": {"name": name}}]
    pieces += [{"function": {"arguments": arguments[start:end]}} for start, end in pairwise(cuts)]
    chunks = b"".join(framed(delta(tool_calls=[{"index": 0, **piece}])) for piece in pieces)
    return OPENING + chunks + ending(len(pieces), "tool_calls")


class Mock:
    def __init__(self):
        self.calls = 0
        self.last_call_at = None
        self.held = []
        self.chance = random.Random(0)

    async def serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                if head.startswith(b"POST"):
                    body = await reader.readexactly(int(CONTENT_LENGTH.search(head)[1]))
                    if exact := EXACT_REPLY.search(body):
                        text, end = (bytes.fromhex(part.decode()).decode() for part in exact.groups()[1:])
                        writer.write(OPENING + framed(delta(content=text * int(exact[1]) + end)) + ending(1))
                    elif (call := TOOL_CALL.search(body)) and body.count(b'"tool_call_id"') < int(call[3]):
                        writer.write(tool_call(call[1].decode(), bytes.fromhex(call[2].decode()).decode()))
                    else:
                        await self.stream(writer, *map(int, INSTRUCTION.search(body).groups()))
                    continue
                if head.startswith(b"GET /release"):
                    while self.held:
                        self.held.pop().set()
                status = json.dumps({"calls": self.calls, "held": len(self.held), "last_call_at": self.last_call_at})
                writer.write(JSON_HEAD % len(status) + status.encode())
        writer.close()

    async def stream(self, writer, tokens, gap_ms, held, stamped):
        self.calls += 1
        self.last_call_at = time.monotonic()
        writer.write(OPENING)
        if held:
            self.held.append(release := asyncio.Event())
            await release.wait()
        if not (gap_ms or stamped):
            writer.write(WORD * tokens + ending(tokens))
            return
        # Real streams do not tick in unison, which would let a client take many tokens in one wake-up.
        start = time.monotonic() + self.chance.random() * gap_ms / 1000
        for number in range(tokens):
            await asyncio.sleep(start + number * gap_ms / 1000 - time.monotonic())
            if writer.is_closing():
                return
            writer.write(framed(STAMP % time.monotonic_ns()) if stamped else WORD)
        writer.write(ending(tokens))


async def main():
    server = await asyncio.start_server(Mock().serve, "127.0.0.1", 0, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
