"""The HTTP request that carries a message."""

import asyncio
from collections.abc import Mapping
from functools import cache

import httpx

from studio.outbox.delivery import TIMEOUT_SECONDS, DeliveryError

_ssl_context = cache(httpx.create_ssl_context)


async def post(variable: str, url: str, body: bytes, headers: Mapping[str, str]) -> None:
    """An error names the `variable` that holds the address, since the address may hold a secret."""
    # The first client loads modules and certificates, which would stall the runs on this event loop.
    client = await asyncio.to_thread(lambda: httpx.AsyncClient(verify=_ssl_context(), timeout=TIMEOUT_SECONDS))
    try:
        # As a stream, so that the response's body is never read.
        async with client, client.stream("POST", url, content=body, headers=headers) as answer:
            if not answer.is_success:
                raise DeliveryError(f"{variable} answered with status {answer.status_code}.")
    except httpx.HTTPError as error:
        raise DeliveryError(f"{variable} could not be reached: {error!r}.") from error
