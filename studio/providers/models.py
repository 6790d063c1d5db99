from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models, transaction

from runtime.providers import PRESETS, Price
from runtime.providers.presets import DEFAULT_OUTPUT_LIMIT
from studio import sql
from studio.providers.config import ProviderConfig, param_names
from studio.providers.encryption import decrypt, encrypt

MAX_MODEL_NAME = 200


class StoredProvider(models.Model):
    """A provider that an operator added. Other tables refer to providers by name, to cover environment ones too."""

    name = models.CharField(
        max_length=40,
        unique=True,
        help_text="Goes before a model's name, as in name:model.",
        validators=[RegexValidator(r"\A[a-z0-9][a-z0-9_-]*\Z", "Use lower-case letters, digits, - and _.")],
        error_messages={"unique": "There is already a provider with that name."},
    )
    preset = models.CharField(max_length=40)
    base_url = models.CharField("base URL", max_length=500, help_text="It usually ends in /v1.")
    encrypted_key = models.TextField(blank=True, editable=False)
    output_limit = models.PositiveIntegerField(
        default=DEFAULT_OUTPUT_LIMIT,
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text="The most tokens in one reply, unless a run sets its own limit.",
    )
    calls_at_once = models.PositiveIntegerField(
        validators=[MinValueValidator(1), MaxValueValidator(10_000)],
        help_text="In each server process. Further calls wait their turn.",
    )
    allowed_params = models.CharField(
        max_length=1000,
        blank=True,
        db_default="",
        default="",
        help_text="Keys that a ladder's params may have besides seed, stop, top_p and the other standard on"
        "es, separated by commas. Allow none that chooses a model or adds to the cost.",
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def set_key(self, key: str) -> None:
        self.encrypted_key = encrypt(key) if key else ""

    @transaction.atomic
    def remove(self) -> None:
        """Delete the provider, and every setting that names it."""
        Listing.objects.filter(provider=self.name).delete()
        ModelPrice.objects.filter(provider=self.name).delete()
        ModelPolicy.current().remove_provider(self.name)
        self.delete()

    def config(self) -> ProviderConfig:
        key = decrypt(self.encrypted_key) if self.encrypted_key else ""
        limits = (self.output_limit, self.calls_at_once, param_names(self.allowed_params))
        return ProviderConfig(self.name, PRESETS[self.preset], self.base_url, key, *limits)


class Listing(models.Model):
    """The models that a provider named when it was last tested."""

    provider = models.CharField(max_length=40, primary_key=True)
    names = models.JSONField()

    def __str__(self) -> str:
        return f"Models of {self.provider}"


_RATE: dict[str, Any] = {"max_digits": 12, "decimal_places": 6, "validators": [MinValueValidator(Decimal(0))]}


class ModelPrice(models.Model):
    """Dollars per million tokens."""

    provider = models.CharField(max_length=40)
    model = models.CharField(max_length=MAX_MODEL_NAME)
    input = models.DecimalField(**_RATE)
    output = models.DecimalField(**_RATE)
    cached = models.DecimalField("cached input", null=True, blank=True, **_RATE)

    class Meta:
        ordering = ["provider", "model"]
        constraints = [models.UniqueConstraint(fields=["provider", "model"], name="one_price_per_model")]

    def __str__(self) -> str:
        return f"{self.provider}:{self.model}"

    def price(self) -> Price:
        return Price(input=self.input, output=self.output, cached=self.cached)


class ModelPolicy(models.Model):
    """The one row that says which models runs may use. Its models are written `provider:model`."""

    class Scope(models.TextChoices):
        ANY = "any", "Any model"
        PRICED = "priced", "Only models with a known price"
        LISTED = "listed", "Only the models listed below"

    default_model = models.CharField(max_length=MAX_MODEL_NAME + 41, blank=True)
    scope = models.CharField("allowed models", max_length=10, choices=Scope, default=Scope.ANY)
    listed = models.JSONField(default=list, blank=True)

    class Meta:
        db_table = "providers_offer"

    def __str__(self) -> str:
        return self.get_scope_display()

    @classmethod
    def current(cls) -> "ModelPolicy":
        return next(iter(sql.objects(cls, "id = 1")), None) or cls(pk=1)

    def remove_provider(self, provider: str) -> None:
        prefix = f"{provider}:"
        self.listed = [name for name in self.listed if not name.startswith(prefix)]
        if self.default_model.startswith(prefix):
            self.default_model = ""
        self.save()
