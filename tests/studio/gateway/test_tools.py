from concurrent.futures import ThreadPoolExecutor

from tests.support.provider import calling
from tests.support.studio import until

CONFIRMED = "name: T\nexit: a\nsteps: [{ id: a, tools: [python], confirm: true, systemPrompt: HELP }]"


def test_a_caller_waits_for_a_request_and_a_hang_up_leaves_the_run_waiting(alice, ask, provider):
    def open_request():
        return until(lambda: alice.get("/api/inbox").json()["requests"])[0]

    call = [calling(("python", {"code": "6 * 7"}))]
    provider.on("HELP", call, "first", call, "second")
    with ask(CONFIRMED, stream=True):
        request = open_request()
    alice.act(request["runId"], "answer", requestId=request["requestId"], text="42")
    assert alice.settle(request["runId"])["output"] == "first"

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ask, CONFIRMED)
        request = open_request()
        alice.act(request["runId"], "answer", requestId=request["requestId"], text="42")
        assert waiting.result().choices[0].message.content == "second"
