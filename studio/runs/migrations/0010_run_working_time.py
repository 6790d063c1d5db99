from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0009_run_crash_trials")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="working_ms",
            field=models.PositiveBigIntegerField(
                db_default=0, default=0, help_text="Without pauses and outages, and for a fork only its own."
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="worked_until",
            field=models.DateTimeField(
                blank=True, help_text="How far `working_ms` has counted, unless the run is paused or ended.", null=True
            ),
        ),
    ]
