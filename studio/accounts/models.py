import hashlib
from datetime import datetime, timedelta
from decimal import Decimal

from django.contrib.auth.models import AbstractUser
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models

NAME_RULE = "Up to 40 lower-case letters, digits, dots, dashes and underscores, starting with a letter or digit."


def digest(secret: str) -> str:
    """Keys and links are long and random, so a fast hash keeps them as safe as a slow one would."""
    return hashlib.sha256(secret.encode()).hexdigest()


class User(AbstractUser):
    # The name is part of ladder ids (@name/ladder) and of URLs.
    username = models.CharField(
        "name",
        max_length=40,
        unique=True,
        help_text=NAME_RULE,
        validators=[
            RegexValidator(r"\A[a-z0-9][a-z0-9._-]*\Z", f"That cannot be a user's name. {NAME_RULE}"),
            RegexValidator(
                r"\Alocal\Z", '"local" stands for the caller in ladder ids. Choose another name.', inverse_match=True
            ),
        ],
        error_messages={"unique": "There is already a user with that name."},
    )
    daily_spend_limit = models.DecimalField(
        max_digits=12, decimal_places=4, null=True, blank=True, validators=[MinValueValidator(Decimal(0))]
    )
    storage_limit_mb = models.PositiveIntegerField(null=True, blank=True)
    session_version = models.PositiveIntegerField(
        default=0, db_default=0, editable=False, help_text="Raising it ends all of the user's sessions."
    )

    def get_session_auth_hash(self) -> str:
        password_hash = super().get_session_auth_hash()
        return f"{password_hash}:{self.session_version}" if self.session_version else password_hash

    def is_author_of(self, ladder_id: str) -> bool:
        """A ladder from a file counts as the user's own."""
        return not ladder_id.startswith("@") or ladder_id.startswith(f"@{self.username}/")

    @property
    def is_operator(self) -> bool:
        return self.is_staff

    @classmethod
    def normalize_username(cls, username: str) -> str:
        return super().normalize_username(username).lower()


class ApiKey(models.Model):
    """Only a key's digest is kept, with its first few characters so that people can tell keys apart."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=80, blank=True)
    prefix = models.CharField(max_length=16)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name or f"{self.prefix}…"


class SignInLink(models.Model):
    """Deleted when it is used or withdrawn, and when its user is deactivated or gets a new password."""

    LIFETIME = timedelta(hours=24)

    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"

    @property
    def created_at(self) -> datetime:
        return self.expires_at - self.LIFETIME


class SignInAttempt(models.Model):
    """A recent password attempt that has not succeeded. Stored in the database so that all servers share the count."""

    username = models.CharField(max_length=40)
    address = models.CharField(max_length=64)
    made_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"{self.username} from {self.address}"
