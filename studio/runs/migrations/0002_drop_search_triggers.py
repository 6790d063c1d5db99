from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def drop_triggers(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """In a new database, 0001 creates them after `pre_migrate` has run. `post_migrate` creates them from now on."""
    if schema_editor.connection.vendor == "sqlite":
        for name in ("runs_text_started", "runs_text_answered", "runs_text_deleted"):
            schema_editor.execute(f"DROP TRIGGER IF EXISTS {name}")


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [migrations.RunPython(drop_triggers, migrations.RunPython.noop)]
