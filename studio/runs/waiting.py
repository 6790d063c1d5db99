import asyncio


async def set_within(event: asyncio.Event, seconds: float) -> bool:
    """Whether the event was set in time. It is left clear."""
    if seconds <= 0:
        return False
    try:
        async with asyncio.timeout(seconds):
            await event.wait()
    except TimeoutError:
        return False
    event.clear()
    return True
