from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def index_keywords(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """On SQLite they go into the text index, which `post_migrate` brings up to date."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("CREATE INDEX run_input_keywords ON runs_runinput USING gin(keywords gin_trgm_ops)")
        schema_editor.execute(
            "CREATE INDEX run_output_keywords ON runs_run USING gin(output_keywords gin_trgm_ops) "
            "WHERE output_keywords <> ''"
        )


def drop_triggers(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """They name the columns. PostgreSQL drops a column's indexes with it."""
    if schema_editor.connection.vendor == "sqlite":
        for name in ("runs_text_started", "runs_text_answered", "runs_text_deleted"):
            schema_editor.execute(f"DROP TRIGGER IF EXISTS {name}")


class Migration(migrations.Migration):
    dependencies = [
        ("ladders", "0001_initial"),
        ("runs", "0011_fill_working_time"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="output_keywords",
            field=models.TextField(
                blank=True,
                db_default="",
                default="",
                help_text="For search: plain spellings of parts of the answer.",
            ),
        ),
        migrations.AddField(
            model_name="runinput",
            name="keywords",
            field=models.TextField(
                blank=True,
                db_default="",
                default="",
                help_text="The run's title, and plain spellings of parts of the text.",
            ),
        ),
        migrations.AlterField(
            model_name="runinput",
            name="text",
            field=models.TextField(help_text="The input, and then a line for each named input."),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("ceiling__gt", ""), ("divergence__isnull", True), ("status", "completed")),
                fields=["-created_at", "-id", "user", "ladder_id", "version_number", "status", "starred"],
                name="run_newest_stopped",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("divergence__isnull", False)),
                fields=["-created_at", "-id", "user", "ladder_id", "version_number", "status", "starred"],
                name="run_newest_diverged",
            ),
        ),
        migrations.RunPython(index_keywords, drop_triggers),
    ]
