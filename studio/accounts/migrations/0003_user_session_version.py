from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_user_storage_limit"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="session_version",
            field=models.PositiveIntegerField(
                db_default=0, default=0, editable=False, help_text="Raising it ends all of the user's sessions."
            ),
        ),
    ]
