import asyncio
import errno
import os
import socket
import sys
import webbrowser
from argparse import ArgumentParser
from typing import Any

import uvloop
from django.conf import settings

from studio import disk
from studio.accounts.links import sign_in_link
from studio.accounts.models import User
from studio.accounts.users import owner
from studio.command import StudioCommand
from studio.ladders.library import install_examples
from studio.refusals import Refusal
from studio.traces import housekeeping

WILDCARD_HOSTS = ("0.0.0.0", "::")


class Command(StudioCommand):
    help = "Start the studio, and print a one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument("--no-browser", action="store_true", help="do not open the link")

    def handle(self, *, host: str, port: int, no_browser: bool, **options: Any) -> None:
        # Importing Daphne creates its event loop and installs its reactor, which no other command needs.
        asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
        from studio.server.serving import serve

        self.check(tags=["providers", "tools"])
        listener = _listen(host, port)
        name = "127.0.0.1" if host in WILDCARD_HOSTS else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(name)
        address = settings.LINK_BASE = settings.STUDIO_URL or f"http://{name}:{listener.getsockname()[1]}"

        user = disk.with_reserve(_prepare_owner)
        self.stdout.write(f"Ladder Studio is at {address}, with its data in {settings.HOME}. Ctrl-C stops it.")
        if host in WILDCARD_HOSTS and not settings.STUDIO_URL:
            self.stdout.write("To allow access from other machines, set STUDIO_URL to the address that they will use.")
        if user.is_active:
            link = disk.with_reserve(lambda: sign_in_link(user, address))
            self.stdout.write(f"\nSign in as {user} with this link, which works once:\n\n  {link}\n\n")
            if not no_browser and _has_display():
                webbrowser.open(link)
        self.stdout.flush()
        housekeeping.start()
        serve(listener)


def _prepare_owner() -> User:
    user = owner()
    if user.last_login is None and not user.ladders.exists():
        install_examples(user)
    return user


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            other = f"--port {port % 65535 + 1}"
            raise Refusal(
                f"Port {port} is in use, perhaps by a studio that is already running. Stop that, or choose another "
                f'port: `ladder-studio serve {other}`, or in a checkout `make run ARGS="{other}"`.'
            ) from None
        raise Refusal(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from None


def _has_display() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal and use up the one-time link."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
