import json

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from runtime.tools.mcp.config import DEFAULT_TIMEOUT, MAX_TIMEOUT, NAME_PATTERN, NAME_RULE, ServerConfig
from studio.providers.encryption import decrypt, encrypt


def split_names(text: str) -> list[str]:
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))


class StoredServer(models.Model):
    """An MCP server that an operator added. It has no command: a stolen session must not be able to run programs."""

    class Confirm(models.TextChoices):
        WRITES = "writes", "Calls that are not read-only"
        ALWAYS = "always", "Every call"
        NEVER = "never", "No call"

    name = models.CharField(
        max_length=40,
        unique=True,
        help_text="Goes before a tool's name, as in name.tool.",
        validators=[RegexValidator(NAME_PATTERN, NAME_RULE)],
        error_messages={"unique": "There is already a server with that name."},
    )
    url = models.CharField("URL", max_length=500, help_text="Its Streamable HTTP address. It usually ends in /mcp.")
    encrypted_headers = models.TextField(blank=True, editable=False)
    users = models.CharField(
        max_length=4000,
        blank=True,
        help_text="Who may call it: names separated by commas, or * for everyone. If empty, operators may.",
    )
    confirm = models.CharField("calls that need confirming", max_length=10, choices=Confirm, default=Confirm.WRITES)
    approvers = models.CharField(
        max_length=4000,
        blank=True,
        help_text="Who alone may confirm its calls. If empty, a run's owner and operators may.",
    )
    timeout = models.PositiveIntegerField(
        default=DEFAULT_TIMEOUT,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_TIMEOUT)],
        help_text="Seconds to wait for a connection or a result.",
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def headers(self) -> dict[str, str] | None:
        """None if they were encrypted under another SECRET_KEY."""
        text = decrypt(self.encrypted_headers) if self.encrypted_headers else "{}"
        return None if text is None else dict(json.loads(text))

    def set_headers(self, headers: dict[str, str]) -> None:
        self.encrypted_headers = encrypt(json.dumps(headers)) if headers else ""

    def config(self) -> ServerConfig:
        # The form has checked these, and this runs several times a second.
        return ServerConfig.model_construct(
            url=self.url,
            headers=self.headers() or {},
            timeout=self.timeout,
            confirm=self.confirm,  # type: ignore[arg-type]
            users="*" if self.users == "*" else tuple(split_names(self.users)) or None,
            approvers=tuple(split_names(self.approvers)) or None,
        )
