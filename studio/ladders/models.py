import uuid
from functools import lru_cache
from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse

from runtime import ladder as language
from runtime.events import Program


class LadderQuerySet(models.QuerySet["Ladder"]):
    def ever_named(self, name: str) -> Self:
        """The ladder that has the name comes first, then those that had it, the most recent first."""
        former = FormerName.objects.filter(ladder=models.OuterRef("pk"), name=name).values("pk")
        named = self.alias(former=models.Subquery(former)).filter(models.Q(name=name) | models.Q(former__isnull=False))
        return named.order_by(models.F("former").desc(nulls_first=True))

    def for_id(self, ladder_id: str, program: Program | None = None) -> "Ladder | None":
        """If several ladders have had the id, the `program` in a run's log tells which one it means."""
        owner, _, name = ladder_id.removeprefix("@").partition("/")
        ladders = list(self.filter(owner__username=owner).ever_named(name).select_related("owner"))
        if program and program.version and len(ladders) > 1:
            ran = LadderVersion.objects.filter(ladder__in=ladders, number=program.version, source=program.source)
            ladders = [each for each in ladders if ran.filter(ladder=each).exists()] or ladders
        return next(iter(ladders), None)


class Ladder(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="ladders")
    name = models.CharField(max_length=100)
    shared = models.BooleanField(default=False)
    from_example = models.BooleanField(default=False, help_text="A copy of an example that has not been edited.")
    slate_key = models.TextField(default=uuid.uuid4, help_text="Addresses its stored slates. A rename leaves it.")

    objects = LadderQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_ladder_per_name")]

    def __str__(self) -> str:
        return self.ladder_id

    def get_absolute_url(self) -> str:
        return reverse("ladders:ladder", args=[self.ladder_id])

    @property
    def ladder_id(self) -> str:
        return f"@{self.owner.username}/{self.name}"


class FormerName(models.Model):
    """It leads to the ladder for as long as no other has the name."""

    ladder = models.ForeignKey(Ladder, models.CASCADE, related_name="former_names")
    name = models.CharField(max_length=100)
    reserved = models.BooleanField(default=True, help_text="No other ladder may take the name.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["ladder", "name"], name="one_row_per_former_name")]

    def __str__(self) -> str:
        return self.name


class LadderVersion(models.Model):
    """Never changes once saved."""

    ladder = models.ForeignKey(Ladder, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    source = models.TextField()
    # Text and not a JSONField: PostgreSQL would reorder the keys, and the order of knobs means something.
    parsed = models.TextField()
    title = models.TextField()
    description = models.TextField(blank=True)
    has_slates = models.BooleanField()
    warnings = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["ladder", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return self.version_id

    @property
    def version_id(self) -> str:
        return f"{self.ladder.ladder_id}@v{self.number}"

    @property
    def program(self) -> Program:
        return Program(id=self.ladder.ladder_id, version=self.number, source=self.source, ladder=_load(self.parsed))


class Label(models.Model):
    """A movable name for one version, such as `prod`."""

    ladder = models.ForeignKey(Ladder, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=100)
    version = models.ForeignKey(LadderVersion, models.CASCADE, related_name="labels")
    moved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    moved_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["ladder", "name"], name="one_label_per_name")]

    def __str__(self) -> str:
        return f"{self.ladder.ladder_id}@{self.name}"


@lru_cache(maxsize=64)
def _load(parsed: str) -> language.Ladder:
    """Cached by the text itself, which cannot go stale as a row's id can."""
    return language.Ladder.model_validate_json(parsed)
