from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

HOSTED = ("openai", "anthropic", "gemini", "openrouter", "groq", "deepseek", "mistral", "xai")


def raise_limits(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The old default left a reasoning model no room to answer. Any other limit was an operator's choice."""
    providers = apps.get_model("providers", "StoredProvider").objects
    providers.filter(preset__in=HOSTED, output_limit=4096).update(output_limit=32_000)


class Migration(migrations.Migration):
    dependencies = [("providers", "0002_rename_offer_modelpolicy")]

    operations = [migrations.RunPython(raise_limits, migrations.RunPython.noop)]
