from datetime import datetime

from ninja import Router, Schema, Status
from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from studio.accounts import keys
from studio.accounts.authentication import SignedInRequest
from studio.accounts.models import ApiKey

router = Router(tags=["API keys"], by_alias=True)


class KeyRequest(Schema):
    name: str = ""


class Key(Schema):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    id: int
    name: str
    prefix: str
    created_at: datetime
    last_used_at: datetime | None


class NewKey(Key):
    key: str


class Keys(Schema):
    keys: list[Key]


@router.get("/keys", response=Keys)
def list_keys(request: SignedInRequest) -> dict[str, list[ApiKey]]:
    return {"keys": list(request.user.api_keys.all())}


@router.post("/keys", response={201: NewKey})
def create_key(request: SignedInRequest, body: KeyRequest) -> Status[dict[str, object]]:
    """Only this answer holds the key itself."""
    key, secret = keys.create_key(request.user, body.name)
    return Status(201, {**Key.from_orm(key).dict(), "key": secret})


@router.delete("/keys/{key_id}", response={204: None})
def revoke_key(request: SignedInRequest, key_id: int) -> Status[None]:
    keys.revoke_key(request.user, key_id)
    return Status(204, None)
