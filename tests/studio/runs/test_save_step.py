from tests.studio.runs.ladders import REVIEW, SINGLE
from tests.support.studio import body_of

KINDLY = {"at": 1, "stepId": "answer", "changes": {"systemPrompt": "KINDLY"}}


def preview(user, run, **body):
    return user.post(f"/api/runs/{run}/save-step/preview", json=KINDLY | body)


def save(user, run, **body):
    return user.post(f"/api/runs/{run}/save-step", json=KINDLY | body)


def source_of(user, name):
    return body_of(user.get(f"/api/ladders/{name}"))["source"]


def test_a_change_is_shown_and_saved_once_on_the_latest_version(alice, provider):
    run = alice.finish(alice.save(REVIEW, "tuned"))["id"]
    shown = body_of(preview(alice, run))
    assert (shown["base"], shown["notices"]) == (1, [])
    assert [piece["text"] for line in shown["diff"] for piece in line["pieces"] if piece["changed"]] == [
        "ANSWER",
        "KINDLY",
    ]

    later = REVIEW.replace("ANSWER", "LATER # mine")
    alice.save(later, "tuned")
    body_of(alice.patch("/api/ladders/tuned", json={"name": "retuned"}))
    assert save(alice, run, base=1).status_code == 409
    assert body_of(preview(alice, run)).items() >= {"base": 2, "overwrites": ["systemPrompt"]}.items()

    changes = {"systemPrompt": "ANSWER", "temperature": 0.5, "model": None}
    assert body_of(preview(alice, run, changes=changes)).items() >= {"stepChanged": True, "overwrites": []}.items()
    assert [body_of(save(alice, run, changes=changes, base=2))["version"] for _ in range(2)] == [3, 3]
    assert source_of(alice, "retuned") == later + "    temperature: 0.5\n"
    assert "already has this change" in preview(alice, run, changes=changes).text


def test_the_seq_tells_a_handoffs_target_and_a_forks_version(alice, provider):
    target = alice.save(SINGLE, "save-target")
    front = alice.save(SINGLE.replace("ONLY", f"FRONT, then: {{ jump: {{ ladderId: '{target}' }} }}"))
    run = alice.finish(front)["id"]
    first, second = (event["seq"] for event in alice.events(run, "step_start"))
    assert [body_of(preview(alice, run, at=at, stepId="a"))["ladderId"] for at in (first, second)] == [front, target]

    run = alice.finish(target)["id"]
    alice.save(SINGLE.replace("ONLY", "NEWER"), "save-target")
    fork = alice.act(run, "fork", at=alice.events(run, "step_start")[0]["seq"], ladder=target)
    shown = body_of(preview(alice, fork["id"], at=fork["lastSeq"], stepId="a"))
    assert (shown["ranVersion"], shown["stepChanged"]) == (2, False)


def test_what_cannot_be_saved_says_why(alice, bob, provider):
    def refusal(user, **body):
        response = preview(user, run, **body)
        return f"{response.status_code} {response.json()['detail']}"

    alice.save(REVIEW, "refusing", shared=True)
    run = bob.finish("@alice/refusing")["id"]
    assert refusal(bob).startswith("403 Only its author")
    run = alice.finish("@alice/refusing")["id"]
    assert "must be the seq" in refusal(alice, at=10_000)
    assert "has no step" in refusal(alice, stepId="other")
    assert "nothing to save" in refusal(alice, changes={"systemPrompt": "ANSWER", "params": {}})
    assert "temperature" in refusal(alice, changes={"temperature": 3})
    assert "nodes" in refusal(alice, changes={"nodes": 3})
    assert "would not be valid" in refusal(alice, changes={"params": {"stream": True}})
    for step, reason in [
        ("{ id: setup, dynamic: true, from: input.context }", "is dynamic"),
        ("{ id: setup, type: ask, question: Why }", "calls no model"),
        ("{ id: prepare }", "no longer in"),
    ]:
        alice.save(REVIEW.replace("{ id: setup, systemPrompt: SETUP }", step), "refusing")
        assert reason in refusal(alice, stepId="setup")
    body_of(alice.delete("/api/ladders/refusing"))
    alice.save(SINGLE, "refusing")
    assert "has been deleted" in refusal(alice)
    run = body_of(bob.post("/api/runs/import", content=alice.get(f"/api/runs/{run}/export").content))["id"]
    assert "was imported" in refusal(bob)
