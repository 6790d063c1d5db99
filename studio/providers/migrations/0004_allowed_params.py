from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("providers", "0003_raise_hosted_output_limits"),
    ]

    operations = [
        migrations.AddField(
            model_name="storedprovider",
            name="allowed_params",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Keys that a ladder's params may have besides seed, stop, top_p and the "
                "other standard ones, "
                "separated by commas. Allow none that chooses a model or adds to the cost.",
                max_length=1000,
            ),
        ),
    ]
