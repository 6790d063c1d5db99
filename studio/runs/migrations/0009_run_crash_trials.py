from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0008_run_reserved_usd")]

    operations = [
        migrations.AddField(
            "run",
            "crashes_caused",
            models.PositiveSmallIntegerField(
                default=0, db_default=0, help_text="How many of its crashes pointed at this run and no other."
            ),
        ),
        migrations.AddField(
            "run",
            "trial_started_at",
            models.DateTimeField(
                null=True, blank=True, help_text="When it was last claimed as a suspect of repeated crashes."
            ),
        ),
    ]
