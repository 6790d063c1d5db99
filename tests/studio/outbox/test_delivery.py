import asyncio

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db.models.functions import Now

from studio import environment
from studio.outbox import delivery
from studio.outbox.delivery import DeliveryError, deliver_due
from studio.outbox.models import Message
from studio.runs.models import Run

in_database = pytest.mark.django_db(transaction=True)


@pytest.fixture
def run(owner):
    return Run.objects.create(id="run", user=owner)


@in_database
async def test_each_message_is_claimed_once_and_a_stuck_kind_holds_up_no_other(run):
    messages = await Message.objects.abulk_create(Message(kind=kind, run=run) for kind in ["stuck"] + ["quick"] * 20)
    sent, reached, released = [], asyncio.Event(), asyncio.Event()

    async def stall(message):
        reached.set()
        await released.wait()

    async def send(message):
        sent.append(message.id)

    stuck = asyncio.create_task(deliver_due("stuck", stall))
    await reached.wait()
    await asyncio.gather(*(deliver_due(kind, send) for kind in ["stuck"] + ["quick"] * 4))
    assert sorted(sent) == sorted(message.id for message in messages[1:])
    released.set()
    await stuck
    assert not await Message.objects.aexists()


@in_database
async def test_a_failed_message_waits_longer_and_does_not_block_a_new_one(run, monkeypatch, caplog):
    old = await Message.objects.acreate(kind="hook", run=run, attempts=5000)
    new = await Message.objects.acreate(kind="hook", run=run)
    sent = []

    async def refuse_the_old(message):
        sent.append(message.id)
        if message == old:
            raise DeliveryError("No.")

    for _ in range(2):
        await deliver_due("hook", refuse_the_old)
    assert sent == [new.id, old.id]
    waiting = await Message.objects.annotate(now=Now()).aget()
    assert 200 < (waiting.due_at - waiting.now).total_seconds() <= 300

    monkeypatch.setattr(delivery, "TIMEOUT_SECONDS", 0)
    await Message.objects.aupdate(attempts=0, due_at=Now())
    await deliver_due("hook", lambda message: asyncio.Event().wait())
    assert ("did not answer" in caplog.text, await Message.objects.acount()) == (True, 1)


@pytest.mark.parametrize(
    ("url", "secret", "problem"),
    [
        ("127.0.0.1/hook", "whsec_a2V5", "STUDIO_WEBHOOK_URL is not valid"),
        *(("http://127.0.0.1/", secret, "SECRET must be whsec_") for secret in ("", "whsec_", "my password", "clé")),
    ],
)
def test_bad_settings_are_named(monkeypatch, url, secret, problem):
    monkeypatch.setenv("STUDIO_WEBHOOK_URL", url)
    monkeypatch.setenv("STUDIO_WEBHOOK_SECRET", secret)
    with pytest.raises(ImproperlyConfigured, match=problem):
        environment.webhook()
