from typing import Any

from django.core.management import CommandParser

from studio.accounts.links import sign_in_link
from studio.accounts.users import ensure_active_user
from studio.command import StudioCommand


class Command(StudioCommand):
    help = "Print a link that signs a user in once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user", help="created if needed")
        parser.add_argument("--operator", action="store_true", help="make the user an operator")
        parser.add_argument("--port", type=int, default=8000, help="the server's port, unless STUDIO_URL is set")

    def handle(self, *, user: str, operator: bool, port: int, **options: Any) -> None:
        self.stdout.write(sign_in_link(ensure_active_user(user, operator=operator), f"http://127.0.0.1:{port}"))
