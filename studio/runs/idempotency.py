"""The `Idempotency-Key` header: a request that is sent again gets the run that it started the first time."""

import hashlib
import json
import re
from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from studio.accounts.models import User
from studio.refusals import Conflict, Invalid
from studio.runs.models import IdempotencyKey, Run

HEADER = "Idempotency-Key"
LIFETIME = timedelta(hours=24)
_VALID_KEY = re.compile(r"[ -~]{1,255}")


def start_once(user: User, key: str | None, request: object, prepare: Callable[[], Callable[[], Run]]) -> Run:
    """Starts the run unless the user has sent this key before. `request` is the JSON that a retry must repeat."""
    if key is None:
        return prepare()()
    if not _VALID_KEY.fullmatch(key):
        raise Invalid(f"The {HEADER} header should be 1 to 255 printable ASCII characters, such as a UUID.")
    digest = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
    IdempotencyKey.objects.filter(created_at__lte=timezone.now() - LIFETIME).delete()
    keys = IdempotencyKey.objects.select_related("run__user")
    if (stored := keys.filter(user=user, key=key).first()) is None:
        create = prepare()
        with transaction.atomic():  # The key and its run are stored together, so a simultaneous request waits for both.
            stored, is_new = keys.get_or_create(user=user, key=key, defaults={"request_digest": digest})
            if is_new:
                stored.run = create()
                stored.save(update_fields=["run"])
    if stored.request_digest != digest:
        raise Conflict(f"This {HEADER} was already used for a different request. Give each request a new key.")
    if stored.run is None:
        raise Conflict(f"The run that this {HEADER} started has been deleted. Send a new key to start another.")
    return stored.run
