"""GET .../models. Under /v1 the models are ladders; under one ladder's address they are what it can run on."""

from typing import Any

from studio.accounts.models import User
from studio.gateway.exchange import Exchange
from studio.ladders.library import find_version, latest_versions
from studio.ladders.models import LadderVersion
from studio.providers.catalog import allowed_models
from studio.refusals import Invalid, NotFound
from studio.runs.storage.threads import in_database

Model = dict[str, Any]


async def list_ladders(exchange: Exchange) -> None:
    user = (await exchange.credential()).user
    models = await in_database(lambda: [_as_model(version, str(version.ladder)) for version in latest_versions(user)])
    await exchange.send_json({"object": "list", "data": models})


async def read_ladder(exchange: Exchange, ladder: str) -> None:
    user = (await exchange.credential()).user
    await exchange.send_json(_as_model(await in_database(_find, user, ladder), ladder))


async def list_targets(exchange: Exchange, ladder: str) -> None:
    user = (await exchange.credential()).user
    await exchange.send_json({"object": "list", "data": await in_database(_targets, user, ladder)})


def _find(user: User, ladder: str) -> LadderVersion:
    try:
        return find_version(user, ladder)
    except Invalid as not_an_id:
        raise NotFound(not_an_id.detail) from None


def _as_model(version: LadderVersion, id: str) -> Model:
    created, author = int(version.created_at.timestamp()), version.ladder.owner.username
    return {"id": id, "object": "model", "created": created, "owned_by": author}


def _targets(user: User, ladder: str) -> list[Model]:
    allowed = _find(user, ladder).program.ladder.allowed_targets
    return [
        {"id": f"{provider}:{model}", "object": "model", "created": 0, "owned_by": provider}
        for provider, _, model in (name.partition(":") for name in allowed_models())
        if allowed.allows(provider, model)
    ]
