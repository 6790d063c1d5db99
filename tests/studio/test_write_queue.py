import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection, transaction

from studio.accounts.models import User
from tests.support.studio import TIMEOUT


@pytest.mark.django_db(transaction=True)
def test_a_thread_that_writes_again_at_once_goes_behind_one_that_is_waiting():
    is_waiting = threading.Event()

    def note_waiting(execute, sql, *rest):
        is_waiting.set()
        return execute(sql, *rest)

    def write_once():
        with closing(connection), connection.execute_wrapper(note_waiting):
            User.objects.create(username="waiter")

    with ThreadPoolExecutor(1) as thread:
        with transaction.atomic():
            User.objects.create(username="first")
            written = thread.submit(write_once)
            assert is_waiting.wait(TIMEOUT)
            if connection.vendor == "postgresql":  # There nobody waits.
                written.result(TIMEOUT)
        User.objects.create(username="again")
        written.result(TIMEOUT)
    assert list(User.objects.order_by("id").values_list("username", flat=True)) == ["first", "waiter", "again"]
