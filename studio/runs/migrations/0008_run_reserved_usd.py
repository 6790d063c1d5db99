from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0007_chunks_and_sizes"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="reserved_usd",
            field=models.DecimalField(
                db_default=0,
                decimal_places=10,
                default=0,
                help_text="What its calls in flight hold of the daily quota, while a process holds the run.",
                max_digits=20,
            ),
        ),
    ]
