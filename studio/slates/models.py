from django.conf import settings
from django.db import models

from runtime.events import SlateFile
from runtime.events.envelope import timestamp
from studio.ladders.models import Ladder
from studio.slates.fields import JsonTextField

MAX_SCOPE_LENGTH = 200


class StoredFile(models.Model):
    """A slate file between runs. After a reset it has no `modified`, and follows the ladder's `init` again."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="stored_files")
    ladder_key = models.TextField(help_text="@owner/name, or file:PATH for a ladder that was run from a file.")
    ladder = models.ForeignKey(Ladder, models.CASCADE, null=True, related_name="stored_files")
    scope = models.CharField(max_length=MAX_SCOPE_LENGTH, blank=True)
    shared = models.BooleanField(
        db_default=False, help_text="The one copy of a shared folder's file. Its user is the ladder's author."
    )
    size = models.PositiveIntegerField(db_default=0, help_text="In bytes. Kept only for a shared file.")
    slate = models.TextField()
    folder = models.TextField()
    name = models.TextField()
    address = models.CharField(
        max_length=64, unique=True, help_text="A digest of all that names the file, which is too long for an index."
    )
    content = JsonTextField(default="")
    metatags = JsonTextField(default=dict)
    created = models.DateTimeField(null=True)
    modified = models.DateTimeField(null=True)
    revision = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["user", "ladder_key", "scope"], name="files_of_a_shelf")]

    def __str__(self) -> str:
        return "/".join(self.path)

    @property
    def path(self) -> tuple[str, str, str]:
        return self.slate, self.folder, self.name

    def as_slate_file(self) -> SlateFile:
        return SlateFile(
            slate=self.slate,
            folder=self.folder,
            file=self.name,
            content=self.content,
            metatags=self.metatags,
            created=self.created and timestamp(self.created),
            modified=self.modified and timestamp(self.modified),
        )


class Revision(models.Model):
    """One change to a stored file.

    It holds a reverse patch to the previous content, not a copy of the content: a log that is appended to
    a thousand times would otherwise be stored five hundred times over. Likewise, once there is a later revision,
    large `metatags` are replaced by a patch from that one's: see `pack_metatags`.
    """

    class Kind(models.TextChoices):
        WRITE = "write", "Written"
        EDIT = "edit", "Edited"
        RESTORE = "restore", "Restored"
        RESET = "reset", "Reset"

    file = models.ForeignKey(StoredFile, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    undo = JsonTextField()
    metatags = JsonTextField()
    user_name = models.CharField(max_length=40, blank=True)
    run_id = models.CharField(max_length=64, blank=True)
    step_id = models.TextField(blank=True)
    node_number = models.PositiveIntegerField(null=True)
    loop_index = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["file", "number"], name="one_revision_per_number")]

    def __str__(self) -> str:
        return f"{self.file}, revision {self.number}"
