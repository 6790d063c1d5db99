from datetime import datetime

from ninja import Router, Status
from pydantic import ConfigDict

from runtime.wire import Wire
from studio.accounts import keys
from studio.accounts.authentication import SignedInRequest

router = Router(tags=["API keys"], by_alias=True)


class KeyRequest(Wire):
    name: str = ""


class Key(Wire):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    prefix: str
    created_at: datetime
    last_used_at: datetime | None


class NewKey(Key):
    key: str


class Keys(Wire):
    keys: list[Key]


@router.get("/keys", response=Keys)
def list_keys(request: SignedInRequest) -> Keys:
    return Keys(keys=[Key.model_validate(key) for key in request.user.api_keys.all()])


@router.post("/keys", response={201: NewKey})
def create_key(request: SignedInRequest, body: KeyRequest) -> Status[NewKey]:
    """Only this response holds the key itself."""
    key, secret = keys.create_key(request.user, body.name)
    return Status(201, NewKey(**dict(Key.model_validate(key)), key=secret))


@router.delete("/keys/{key_id}", response={204: None})
def revoke_key(request: SignedInRequest, key_id: int) -> Status[None]:
    keys.revoke_key(request.user, key_id)
    return Status(204, None)
