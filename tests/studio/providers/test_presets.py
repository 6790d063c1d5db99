from importlib import import_module

import pytest
from django.apps import apps

from runtime.providers import PRESETS
from studio.providers.catalog import catalog
from studio.providers.models import StoredProvider

PAGE = "/settings/providers"


@pytest.mark.parametrize(("preset", "limit"), [("openai", 32_000), ("ollama", 4096)])
def test_the_add_form_offers_the_presets_output_limit(pages_as, operator, preset, limit):
    assert f'name="output_limit" value="{limit}"' in pages_as(operator).get(f"{PAGE}/{preset}/add").text


def test_a_provider_from_the_environment_has_its_presets_limit_and_caution(pages_as, operator, settings):
    settings.PRESET_API_KEYS = {"xai": "key"}
    assert catalog().providers["xai"].output_limit == 32_000
    for path in (PAGE, f"{PAGE}/xai/add"):
        assert PRESETS["xai"].caution in pages_as(operator).get(path).text


def test_the_migration_raises_only_the_old_default_of_a_hosted_provider(db):
    for preset, limit in {"openai": 4096, "groq": 500, "ollama": 4096}.items():
        StoredProvider.objects.create(name=preset, preset=preset, output_limit=limit, calls_at_once=1)
    import_module("studio.providers.migrations.0003_raise_hosted_output_limits").raise_limits(apps, None)
    limits = dict(StoredProvider.objects.values_list("name", "output_limit"))
    assert limits == {"openai": 32_000, "groq": 500, "ollama": 4096}
