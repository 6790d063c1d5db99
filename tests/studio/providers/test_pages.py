import pytest
from django.urls import reverse

from studio.providers.catalog import allowed_models, catalog
from studio.providers.models import ModelPolicy, ModelPrice, StoredProvider
from studio.providers.urls import urlpatterns
from tests.support.provider import Answer
from tests.support.settings_pages import as_shown

PAGE = "/settings/providers"
KEY = "sk-very-secret"


@pytest.fixture
def pages(pages_as, operator):
    return pages_as(operator)


@pytest.fixture
def fields(provider):
    return {"name": "lab", "base_url": provider.url, "api_key": KEY, "output_limit": 500, "calls_at_once": 2}


@pytest.fixture
def lab(pages, fields):
    assert pages.post(f"{PAGE}/custom/add", fields).status_code == 302


def stored_key():
    return StoredProvider.objects.get().config().api_key


@pytest.mark.parametrize("route", urlpatterns, ids=lambda route: route.name)
def test_only_operators_get_in(lab, pages_as, owner, client, provider, route):
    values = {"preset": "custom", "name": "lab", "price_id": 1}
    url = reverse(f"providers:{route.name}", kwargs={name: values[name] for name in route.pattern.converters})
    method = "get" if route.name == "list" else "post"
    assert getattr(pages_as(owner), method)(url).status_code == 403
    assert getattr(client, method)(url).url.startswith("/signin")
    assert StoredProvider.objects.exists()
    assert not provider.requests


def test_an_added_provider_is_in_the_catalog_and_is_not_probed(lab, pages, provider):
    assert catalog().providers["lab"].output_limit == 500
    assert provider.url in pages.get(PAGE).text
    assert not provider.requests


def test_a_key_is_encrypted_and_never_shown(lab, pages, fields):
    invalid_forms = pages.post(f"{PAGE}/lab/edit", fields | {"output_limit": 0})
    assert invalid_forms.status_code == 422
    assert KEY not in invalid_forms.text + pages.get(PAGE).text + pages.get(f"{PAGE}/lab/edit").text
    assert KEY not in repr([*StoredProvider.objects.values(), StoredProvider.objects.get().config()])
    assert stored_key() == KEY


def test_a_key_is_kept_replaced_or_removed(lab, pages, fields):
    for change, key in [({"api_key": ""}, KEY), ({"api_key": " new "}, "new"), ({"api_key": "", "remove_key": 1}, "")]:
        pages.post(f"{PAGE}/lab/edit", fields | change)
        assert stored_key() == key


def test_a_key_does_not_follow_its_provider_to_another_server(lab, pages, fields, provider):
    page = pages.post(f"{PAGE}/lab/edit", fields | {"api_key": "", "base_url": "http://other.invalid/v1"})
    assert "Enter it again" in page.text
    assert StoredProvider.objects.get().base_url == provider.url


def test_a_key_from_another_secret_key_is_asked_for_again(lab, settings, pages_as, operator):
    settings.SECRET_KEY = "another" * 10
    assert "cannot be read" in pages_as(operator).get(PAGE).text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": "builtin"}, "already a provider"),
        ({"name": "groq"}, "already a provider"),
        ({"name": "a:b"}, "lower-case letters"),
        ({"base_url": "localhost:11434"}, "starts with http"),
        ({"base_url": "http://me:pw@other.invalid"}, "unencrypted"),
        ({"api_key": "“key”"}, "plain ASCII"),
        ({"api_key": ""}, "required"),
        ({"calls_at_once": 0}, "greater than or equal to 1"),
    ],
)
def test_a_bad_provider_is_refused(pages, fields, settings, change, words):
    settings.PRESET_API_KEYS = {"groq": "gsk-1"}
    assert words in pages.post(f"{PAGE}/openai/add", fields | change).text
    assert not StoredProvider.objects.exists()


def test_the_environments_secrets_stay_off_the_page(pages, settings):
    settings.STUDIO_BASE_URL, settings.STUDIO_API_KEY = "http://me:hunter2@other.invalid/v1?key=hunter2", KEY
    page = pages.get(PAGE).text
    assert "http://other.invalid/v1" in page
    assert "hunter2" not in page
    assert KEY not in page


def test_a_test_lists_the_models_for_run_forms(lab, pages, provider):
    assert "2 models" in pages.post(f"{PAGE}/lab/test").text
    assert provider.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "lab:scripted-large" in allowed_models()
    assert not provider.prompts


def test_a_test_of_a_model_makes_one_short_call(lab, pages, provider):
    provider.on("", "<b>Hi")
    assert "&lt;b&gt;Hi" in pages.post(f"{PAGE}/lab/test", {"model": "scripted"}).text
    assert [(body["model"], body["max_tokens"]) for body in provider.bodies] == [("scripted", 32)]


def test_a_test_says_what_is_wrong(lab, pages, provider):
    provider.models = Answer(401, {"error": {"message": f"{KEY} is wrong"}})
    page = pages.post(f"{PAGE}/lab/test").text
    assert "refused the API key" in page
    assert KEY not in page


def test_the_model_policy_is_saved(lab, pages):
    pages.post(f"{PAGE}/offer", {"default_model": "lab:a", "scope": "listed", "listed": " lab:a \r\n\r\nlab:b\nlab:a"})
    assert (str(catalog().resolve()), allowed_models()) == ("lab:a", ["lab:a", "lab:b"])


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ({"default_model": "gpt-4o", "scope": "any"}, "The providers are: lab, builtin"),
        ({"default_model": "builtin:gpt-4o", "scope": "any"}, "smollm2-360m, smollm2-135m"),
        ({"default_model": "lab:a", "scope": "priced"}, "would not be allowed"),
        ({"scope": "listed", "listed": "lab:a"}, "would not be allowed"),
        ({"scope": "listed"}, "List at least one"),
        ({"scope": "any", "listed": "lab:a"}, "would restrict nothing"),
    ],
)
def test_a_bad_model_policy_is_refused(lab, pages, policy, words):
    assert words in pages.post(f"{PAGE}/offer", policy).text
    assert not ModelPolicy.objects.exists()


def test_a_price_is_set_replaced_and_removed(lab, pages):
    for rate in ("1", "0.075"):
        page = pages.post(f"{PAGE}/prices", {"model": "lab:a", "input": rate, "output": 2}, follow=True)
    assert "$0.075" in page.text
    assert pages.post(f"{PAGE}/prices", {"model": "lab:a", "input": -1, "output": 2}).status_code == 422
    pages.post(f"{PAGE}/prices/{ModelPrice.objects.get().pk}/remove")
    assert not ModelPrice.objects.exists()


def test_removing_the_price_that_the_default_model_needs_warns_before_and_after(lab, pages):
    pages.post(f"{PAGE}/prices", {"model": "lab:a", "input": 1, "output": 2})
    page = pages.post(f"{PAGE}/offer", {"default_model": "lab:a", "scope": "priced"}, follow=True)
    assert ("Remove the price of the default model?" in page.text, page.context["warning"]) == (True, None)
    page = pages.post(f"{PAGE}/prices/{ModelPrice.objects.get().pk}/remove", follow=True)
    assert "the default, lab:a, is not allowed. Give it a price" in page.text


def test_removing_a_provider_removes_what_names_it(lab, pages):
    pages.post(f"{PAGE}/lab/test")
    pages.post(f"{PAGE}/prices", {"model": "lab:a", "input": 1, "output": 2})
    pages.post(f"{PAGE}/offer", {"default_model": "lab:a", "scope": "listed", "listed": "lab:a"})
    assert "no ladder can run until" in pages.get(f"{PAGE}/lab/edit").text
    assert "No ladder can run" in pages.post(f"{PAGE}/lab/remove", follow=True).text
    policy = ModelPolicy.current()
    assert (policy.default_model, policy.listed, ModelPrice.objects.count()) == ("", [], 0)
    assert list(catalog().providers) == ["builtin"]


def test_making_a_model_the_default_keeps_the_allowed_models(lab, pages):
    pages.post(f"{PAGE}/offer", {"default_model": "lab:a", "scope": "listed", "listed": "lab:a\nlab:b"})
    assert "would not be allowed" in pages.post(f"{PAGE}/default", {"default_model": "lab:c"}).text
    pages.post(f"{PAGE}/default", {"default_model": "lab:b"})
    assert allowed_models() == ["lab:b", "lab:a"]


def test_stale_forms_do_not_undo_what_another_tab_has_saved(lab, pages, fields):
    policy = as_shown(pages.get(PAGE).context["policy_form"])
    provider = as_shown(pages.get(f"{PAGE}/lab/edit").context["form"])
    pages.post(f"{PAGE}/offer", {"default_model": "lab:a", "scope": "listed", "listed": "lab:a\nlab:b"})
    pages.post(f"{PAGE}/lab/edit", fields | {"output_limit": 9})
    pages.post(f"{PAGE}/offer", policy | {"default_model": "lab:a"})
    pages.post(f"{PAGE}/lab/edit", provider | {"calls_at_once": 7})
    assert allowed_models() == ["lab:a", "lab:b"]
    assert StoredProvider.objects.values_list("output_limit", "calls_at_once").get() == (9, 7)
