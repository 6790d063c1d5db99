"""`manage.py`, but SIGUSR1 makes it print what cannot be counted from outside: its tasks and its objects."""

import asyncio
import gc
import signal

from studio.cli import main


def count(*_):
    gc.collect()
    print(f"counts: {len(asyncio.all_tasks())} tasks, {len(gc.get_objects())} objects", flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, count)
    main()
