from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_imported_runs(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    runs = apps.get_model("runs", "Run").objects.using(schema_editor.connection.alias)
    runs.filter(origin__isnull=False).update(imported_from="trace")
    runs.filter(origin__trace="").update(imported_from="export")


class Migration(migrations.Migration):
    dependencies = [("traces", "0001_initial"), ("runs", "0003_run_import_reservation_and_format")]

    operations = [migrations.RunPython(mark_imported_runs, migrations.RunPython.noop)]
