from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("providers", "0001_initial")]

    operations = [
        # The table's name is pinned first, so that renaming the model leaves the table alone.
        migrations.AlterModelTable(name="offer", table="providers_offer"),
        migrations.RenameModel(old_name="Offer", new_name="ModelPolicy"),
        migrations.AlterField(
            model_name="modelpolicy",
            name="scope",
            field=models.CharField(
                choices=[
                    ("any", "Any model"),
                    ("priced", "Only models with a known price"),
                    ("listed", "Only the models listed below"),
                ],
                default="any",
                max_length=10,
                verbose_name="allowed models",
            ),
        ),
    ]
