from django.db import migrations, models

FIELD = models.DateTimeField(
    blank=True,
    null=True,
    db_column="trial_started_at",
    help_text="When it was last claimed as a suspect of repeated crashes.",
)


class Migration(migrations.Migration):
    """The column keeps its name."""

    dependencies = [("runs", "0018_fill_bill_versions_and_fork_notes")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveField("run", "trial_started_at"),
                migrations.AddField("run", "probation_started_at", FIELD),
            ]
        )
    ]
