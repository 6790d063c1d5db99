from typing import Any

from django.core.management import CommandParser

from studio.accounts.keys import create_key, revoke_key
from studio.accounts.models import User
from studio.accounts.users import ensure_active_user
from studio.command import StudioCommand
from studio.refusals import NotFound


class Command(StudioCommand):
    help = "Create, list and revoke API keys."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new key, creating the user if needed")
        create.add_argument("user")
        create.add_argument("--operator", action="store_true", help="make the user an operator")
        create.add_argument("--name", default="", help="what the key is for")
        actions.add_parser("list", help="list a user's keys").add_argument("user")
        revoke = actions.add_parser("revoke", help="revoke one of a user's keys")
        revoke.add_argument("user")
        revoke.add_argument("id", type=int, help="as shown by `apikey list`")

    def handle(self, *, action: str, user: str, **options: Any) -> None:
        if action == "create":
            _, secret = create_key(ensure_active_user(user, operator=options["operator"]), options["name"])
            self.stdout.write(secret)
        elif action == "list":
            for key in _existing(user).api_keys.all():
                used = f"last used {key.last_used_at:%Y-%m-%d}" if key.last_used_at else "never used"
                self.stdout.write(f"{key.pk}\t{key.prefix}…\tmade {key.created_at:%Y-%m-%d}\t{used}\t{key.name}")
        else:
            revoke_key(_existing(user), options["id"])


def _existing(name: str) -> User:
    if user := User.objects.filter(username__iexact=name).first():
        return user
    raise NotFound(f'There is no user named "{name}".')
