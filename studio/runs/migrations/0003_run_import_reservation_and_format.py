from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0002_drop_search_triggers")]

    operations = [
        migrations.AlterField("run", "deaths", models.PositiveSmallIntegerField(default=0, db_column="deaths")),
        migrations.RenameField("run", "deaths", "crash_count"),
        migrations.AddField(
            "run",
            "imported_from",
            models.CharField(
                max_length=10, choices=[("export", "Export"), ("trace", "Trace")], blank=True, default="", db_default=""
            ),
        ),
        migrations.AddField(
            "run",
            "reserved_by",
            models.CharField(
                max_length=32,
                blank=True,
                default="",
                db_default="",
                help_text="The `run` command that keeps the run for as long as it has a heartbeat.",
            ),
        ),
        migrations.AddField(
            "run",
            "log_format",
            models.PositiveSmallIntegerField(
                default=1,
                db_default=1,
                help_text="The highest log format of any process that has claimed the run or written to it.",
            ),
        ),
        migrations.AddField(
            "run",
            "hold_reason",
            models.TextField(
                blank=True,
                default="",
                db_default="",
                help_text="Why the last process to claim the run could not read its log.",
            ),
        ),
    ]
