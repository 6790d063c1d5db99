import pytest
from django.core import checks
from django.template import Context, Template

from runtime.providers import UnknownProviderError, Usage
from studio.providers.catalog import allowed_models, catalog, check_allowed
from studio.providers.models import Listing, ModelPolicy, ModelPrice, StoredProvider
from studio.refusals import Invalid

pytestmark = pytest.mark.django_db

URL = "http://unused.invalid/v1"
MILLION = Usage.of(1_000_000, 0)


def store(name="lab"):
    return StoredProvider.objects.create(name=name, preset="ollama", base_url=URL, calls_at_once=2)


def price(name):
    target = catalog().resolve(name)
    return target.provider.price(target.model, MILLION)


def render(tag, user=None):
    return Template("{% load providers %}{% " + tag + " %}").render(Context({"user": user}))


def test_the_builtin_model_is_the_default_until_another_is_chosen(settings):
    settings.PRESET_API_KEYS = {"openai": "sk-1", "groq": ""}
    store()
    assert list(catalog().providers) == ["openai", "lab", "builtin"]
    assert str(catalog().resolve()) == "builtin:smollm2-360m"


@pytest.mark.parametrize(
    ("base_url", "model", "target"),
    [(URL, "llama3:8b", "custom:llama3:8b"), (URL, "openai:o3", "openai:o3"), ("", "o3", "openai:o3")],
)
def test_the_environment_chooses_the_default(settings, base_url, model, target):
    settings.STUDIO_BASE_URL, settings.STUDIO_MODEL, settings.PRESET_API_KEYS = base_url, model, {"openai": "sk-1"}
    assert str(catalog().resolve()) == target


def test_a_base_url_alone_leaves_the_model_to_each_run(settings):
    settings.STUDIO_BASE_URL = URL
    assert str(catalog().resolve("m")) == "custom:m"
    with pytest.raises(UnknownProviderError):
        catalog().resolve()


def test_the_operators_default_wins_while_its_provider_exists(settings):
    settings.STUDIO_BASE_URL, settings.STUDIO_MODEL, settings.PRESET_API_KEYS = URL, "m", {"openai": "sk-1"}
    ModelPolicy(pk=1, default_model="openai:o3").save()
    assert str(catalog().resolve()) == "openai:o3"
    settings.PRESET_API_KEYS = {}
    assert str(catalog().resolve()) == "custom:m"


def test_a_provider_is_shared_until_its_config_changes():
    stored, before = store(), catalog().providers
    ModelPrice.objects.create(provider="lab", model="m", input=3, output=4)
    assert catalog().providers == before
    assert price("lab:m") == 3
    stored.output_limit = 99
    stored.save()
    after = catalog().providers
    assert (after["lab"].output_limit, after["builtin"]) == (99, before["builtin"])


def test_the_most_specific_price_wins(settings):
    settings.STUDIO_BASE_URL = URL
    settings.STUDIO_PRICES = '{"m": {"input": 0.1, "output": 0}, "lab:m": {"input": 2, "output": 0}}'
    store()
    assert (str(price("custom:m")), price("lab:m"), price("lab:other"), price("builtin:m")) == ("0.1", 2, None, 0)
    ModelPrice.objects.create(provider="lab", model="m", input=3, output=0)
    assert price("lab:m") == 3


def test_only_priced_models_are_allowed():
    store()
    ModelPrice.objects.create(provider="lab", model="priced", input=0, output=0)
    Listing.objects.create(provider="lab", names=["priced", "unpriced"])
    assert "lab:unpriced" in allowed_models()
    ModelPolicy(pk=1, scope="priced").save()
    assert allowed_models() == ["builtin:smollm2-360m", "lab:priced", "builtin:smollm2-135m"]
    with pytest.raises(Invalid, match="has no price"):
        check_allowed(catalog().resolve("lab:unpriced"))


def test_only_listed_models_are_allowed():
    store()
    ModelPolicy(pk=1, scope="listed", listed=["lab:a", "builtin:smollm2-135m"], default_model="lab:a").save()
    assert allowed_models() == ["lab:a", "builtin:smollm2-135m"]
    check_allowed(catalog().resolve("builtin:HuggingFaceTB/SmolLM2-135M-Instruct"))
    with pytest.raises(Invalid, match="Choose from: lab:a"):
        check_allowed(catalog().resolve("b"))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"STUDIO_BASE_URL": "me:secret@localhost:11434"}, "STUDIO_BASE_URL is not valid. A base URL starts with"),
        ({"STUDIO_BASE_URL": URL, "STUDIO_API_KEY": "secret\nx"}, "STUDIO_API_KEY is not valid"),
        ({"PRESET_API_KEYS": {"openai": "“secret”"}}, "OPENAI_API_KEY is not valid"),
        ({"STUDIO_PRICES": "{m: 1}"}, "STUDIO_PRICES is not valid. Invalid JSON"),
        ({"STUDIO_PRICES": '{"m": {"input": -1, "output": 2}}'}, "at m > input"),
        ({"STUDIO_PRICES": '{"m": {"input": 1}}'}, "at m > output"),
    ],
)
def test_a_bad_variable_is_named(settings, values, words):
    for name, value in values.items():
        setattr(settings, name, value)
    [problem] = checks.run_checks(tags=["providers"])
    assert words in problem.msg
    assert "secret" not in problem.msg
    with pytest.raises(Invalid, match=words):
        catalog()


def test_a_key_without_a_base_url_is_a_warning(settings):
    settings.STUDIO_API_KEY = "sk-1"
    assert [problem.id for problem in checks.run_checks(tags=["providers"])] == ["providers.W001"]


def test_the_builtin_notice(settings, tmp_path, operator, owner):
    settings.HOME = tmp_path
    notice = render("builtin_notice", operator)
    assert all(words in notice for words in ("724 MB", "too weak to judge", 'href="/settings/providers"'))
    assert "href" not in render("builtin_notice", owner)
    (tmp_path / "models/smollm2-360m").mkdir(parents=True)
    assert "724 MB" not in render("builtin_notice")
    settings.STUDIO_BASE_URL = URL
    assert not render("builtin_notice").strip()


def test_model_options_are_text():
    store()
    Listing.objects.create(provider="lab", names=['"><b>'])
    assert '<option value="lab:&quot;&gt;&lt;b&gt;">' in render("model_options")
