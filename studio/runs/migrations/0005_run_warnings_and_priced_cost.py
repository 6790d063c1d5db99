from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0004_idempotency_key")]

    operations = [
        migrations.AddField(
            "run",
            "priced_usd",
            models.DecimalField(
                max_digits=20,
                decimal_places=10,
                default=0,
                db_default=0,
                help_text="The cost of the calls that had a price.",
            ),
        ),
        migrations.AddField("run", "warnings", models.PositiveIntegerField(default=0, db_default=0)),
        migrations.AddField("run", "failed_calls", models.PositiveIntegerField(default=0, db_default=0)),
        migrations.AddField(
            "run",
            "ending",
            models.CharField(
                max_length=20,
                default="whole",
                db_default="whole",
                help_text="How the reply that gave the answer ended.",
            ),
        ),
        migrations.AddIndex(
            "run",
            models.Index(
                fields=["-created_at", "-id", "user", "ladder_id", "version_number", "status", "starred"],
                condition=models.Q(status="completed") & (models.Q(warnings__gt=0) | models.Q(failed_calls__gt=0)),
                name="run_newest_with_warnings",
            ),
        ),
    ]
