"""Backpressure relies on undocumented parts of Daphne. Run as a script, this file is the server that is tested."""

import subprocess
import sys

import httpx

from tests.support.studio import ROOT, free_port, until

CHUNKS, CHUNK = 128, bytes(2**20)


def test_a_response_waits_for_a_client_that_is_not_reading():
    port = free_port()
    command = [sys.executable, "-m", "tests.studio.server.test_backpressure", str(port)]
    with (
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as client,
    ):
        try:
            assert server.stdout.readline() == b"ready\n"
            with client.stream("GET", "/large") as response:
                assert int(client.get("/sent").text) < CHUNKS / 2
                assert sum(map(len, response.iter_raw())) == CHUNKS * len(CHUNK)
            until(lambda: int(client.get("/sent").text) == CHUNKS, "the last chunk to be counted")
        finally:
            server.kill()


def serve(port):
    from studio.server.backpressure import BackpressureServer

    sent = 0

    async def application(scope, receive, send):
        nonlocal sent
        await send({"type": "http.response.start", "status": 200, "headers": []})
        if scope["path"] == "/sent":
            await send({"type": "http.response.body", "body": str(sent).encode()})
            return
        for _ in range(CHUNKS):
            await send({"type": "http.response.body", "body": CHUNK, "more_body": True})
            sent += 1
        await send({"type": "http.response.body"})

    endpoint = f"tcp:port={port}:interface=127.0.0.1"
    BackpressureServer(application, [endpoint], ready_callable=lambda: print("ready", flush=True)).run()


if __name__ == "__main__":
    serve(sys.argv[1])
