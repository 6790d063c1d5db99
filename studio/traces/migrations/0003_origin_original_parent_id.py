from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("traces", "0002_mark_imported_runs")]

    operations = [
        migrations.AddField(
            model_name="origin",
            name="original_parent_id",
            field=models.TextField(
                blank=True,
                db_default="",
                default="",
                help_text="The parent that its export names, which may arrive later.",
            ),
        ),
    ]
