"""The stored log: events, the long texts that they share, and their sizes."""

from django.conf import settings
from django.db import models

from studio.runs.models.runs import Run


class Event(models.Model):
    """Kept in the form in which it is sent, but for `runtime.events.packing`. It never changes."""

    pk = models.CompositePrimaryKey("run", "seq")
    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    instance = models.PositiveIntegerField(help_text="0 for the top instance, else the number in the child's id.")
    type = models.CharField(max_length=40)
    at = models.CharField(max_length=24)
    data = models.TextField()

    def __str__(self) -> str:
        return f"{self.run_id} #{self.seq} {self.type}"


class Chunk(models.Model):
    """A piece of long text that events refer to. Only one user's runs share it, so it reveals nothing to another."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)
    parents = models.PositiveIntegerField(help_text="How many other chunks refer to it.")
    data = models.BinaryField(help_text="UTF-8, compressed with zlib.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "digest"], name="chunk_of_user")]

    def __str__(self) -> str:
        return self.digest


class ChunkLink(models.Model):
    """An event of the run names this chunk."""

    pk = models.CompositePrimaryKey("run", "chunk")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    chunk = models.ForeignKey(Chunk, models.DO_NOTHING, related_name="links")

    def __str__(self) -> str:
        return f"{self.run_id} to chunk {self.chunk_id}"


class ChunkStore(models.Model):
    """The size of a user's chunks. Whoever adds or deletes some locks this row."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    size = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.size:,} bytes"


class RunSize(models.Model):
    """The bytes that a run held at that seq, without its chunks."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="size")
    last_seq = models.PositiveIntegerField()
    size = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.size:,} bytes"


class SharedText(models.Model):
    """What the first release stored in place of chunks: a whole text, for one run. No more are written."""

    pk = models.CompositePrimaryKey("run", "digest")
    run = models.ForeignKey(Run, models.CASCADE, related_name="texts", db_index=False)
    digest = models.CharField(max_length=32)
    text = models.TextField()

    def __str__(self) -> str:
        return self.digest
