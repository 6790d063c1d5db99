"""What the Inbox page polls."""

from django.utils import timezone

from runtime.events import RequestOpened
from studio.ladders.library import save_ladder
from studio.runs.models import InputRequest, Run, Status, Trigger
from studio.runs.schemas import RunRequest
from studio.runs.starting import start_run
from tests.studio.runs.ladders import SINGLE


def test_a_page_of_a_thousand_is_sent_once_and_refilled(owner, pages_as, django_assert_max_num_queries):
    save_ladder(owner, "one", SINGLE)
    run = start_run(owner, RunRequest(ladder="local/one", dry_run=True), Trigger.API)
    Run.objects.update(status=Status.PAUSED)
    asked = {"loop_index": 0, "step_id": "a", "visit": 1, "node_number": 1, "kind": "question"}
    InputRequest.objects.bulk_create(
        InputRequest(
            run=run,
            request_id=id,
            opened_at=run.created_at,
            data=RequestOpened(**asked, request_id=id).model_dump_json(),
        )
        for id in map(str, range(1000))
    )
    client = pages_as(owner)

    def changes(**query):
        found = client.get("/inbox/changes", query).json()
        return found["count"], [int(each["requestId"]) for each in found["added"]], found["closed"]

    shown = [f"{run.id}:{number}" for number in range(20)]
    with django_assert_max_num_queries(8):
        assert changes() == (1000, [*range(20)], {})
    assert changes(shown=shown) == (1000, [], {})
    assert changes(page=99) == (1000, [*range(980, 1000)], {})
    run.requests.filter(request_id="3").update(closed_at=timezone.now(), answered_by="bob")
    assert changes(shown=shown) == (999, [20], {shown[3]: "bob has already answered this request."})
    assert client.get("/inbox/changes", {"shown": shown * 6}).status_code == 422
    newest = Run.objects.create(id="newest", user=owner, status="paused")
    data = RequestOpened(**asked, request_id="1000").model_dump_json()
    InputRequest.objects.create(run=newest, request_id="1000", data=data, opened_at=timezone.now())
    assert changes(runId="newest")[1][:2] == [1000, 0]
