import uuid

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def keep_slate_addresses(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Stored slates have been addressed by their ladder's id."""
    ladders = apps.get_model("ladders", "Ladder").objects.using(schema_editor.connection.alias)
    for pk, owner, name in list(ladders.values_list("pk", "owner__username", "name")):
        ladders.filter(pk=pk).update(slate_key=f"@{owner}/{name}")


class Migration(migrations.Migration):
    dependencies = [("ladders", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="FormerName",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("reserved", models.BooleanField(default=True, help_text="No other ladder may take the name.")),
                (
                    "ladder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="former_names", to="ladders.ladder"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("ladder", "name"), name="one_row_per_former_name")]
            },
        ),
        migrations.AddField(
            model_name="ladder",
            name="slate_key",
            field=models.TextField(default=uuid.uuid4, help_text="Addresses its stored slates. A rename leaves it."),
        ),
        migrations.RunPython(keep_slate_addresses, migrations.RunPython.noop),
    ]
