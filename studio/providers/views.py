"""Settings > Providers. Every page here is for operators."""

from django.contrib import messages
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from runtime.providers import PRESETS
from runtime.providers.builtin import DEFAULT_MODEL
from studio.accounts.authentication import SignedInRequest, require_operator
from studio.accounts.propagation import wait_for_running_runs
from studio.providers import environment
from studio.providers.catalog import builtin, catalog, known_models, policy_warning, provider_configs, removal_warning
from studio.providers.connection_test import test_connection
from studio.providers.forms import ConnectionTestForm, ModelPolicyForm, PriceForm, ProviderForm
from studio.providers.models import Listing, ModelPolicy, ModelPrice, StoredProvider
from studio.refusals import Invalid


@require_safe
def overview(request: SignedInRequest) -> HttpResponse:
    require_operator(request.user)
    return _overview(request)


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters("api_key")
def add(request: SignedInRequest, preset: str) -> HttpResponse:
    require_operator(request.user)
    if (known := PRESETS.get(preset)) is None:
        raise Http404
    limits = {"output_limit": known.output_limit, "calls_at_once": known.calls_at_once}
    return _edit(request, StoredProvider(name=preset, preset=preset, base_url=known.base_url, **limits))


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters("api_key")
def edit(request: SignedInRequest, name: str) -> HttpResponse:
    require_operator(request.user)
    return _edit(request, get_object_or_404(StoredProvider, name=name))


@require_POST
def remove(request: SignedInRequest, name: str) -> HttpResponse:
    require_operator(request.user)
    get_object_or_404(StoredProvider, name=name).remove()
    return _done(request, f"Removed {name}.")


@require_POST
def test(request: SignedInRequest, name: str) -> HttpResponse:
    require_operator(request.user)
    if (config := next((config for config in provider_configs() if config.name == name), None)) is None:
        raise Http404
    if not (form := ConnectionTestForm(request.POST)).is_valid():
        raise Invalid("That is too long to be a model's name.")
    outcome = test_connection(config, form.cleaned_data["model"])
    context = {"config": config, "test": outcome, "listing": Listing.objects.filter(provider=name).first()}
    return render(request, "providers/_connection_test.html", context)


@require_POST
def set_policy(request: SignedInRequest) -> HttpResponse:
    require_operator(request.user)
    return _save_policy(request, ModelPolicyForm(request.POST, providers=catalog()))


@require_POST
def set_default(request: SignedInRequest) -> HttpResponse:
    require_operator(request.user)
    providers = catalog()
    policy = {**ModelPolicyForm(providers=providers).initial, "default_model": request.POST.get("default_model", "")}
    if not policy["default_model"]:
        raise Invalid("Name the model to make the default.")
    return _save_policy(request, ModelPolicyForm(policy, providers=providers))


def _save_policy(request: HttpRequest, form: ModelPolicyForm) -> HttpResponse:
    if not form.is_valid():
        return _overview(request, policy_form=form)
    form.save()
    default = catalog().default
    return _done(request, f"Saved. Runs use {default} unless they name another model." if default else "Saved.")


@require_POST
def set_price(request: SignedInRequest) -> HttpResponse:
    require_operator(request.user)
    if not (form := PriceForm(request.POST, providers=catalog())).is_valid():
        return _overview(request, price_form=form)
    form.save()
    return _done(request, f"Saved the price of {form.cleaned_data['model']}.")


@require_POST
def remove_price(request: SignedInRequest, price_id: int) -> HttpResponse:
    require_operator(request.user)
    price = get_object_or_404(ModelPrice, pk=price_id)
    price.delete()
    return _done(request, f"Removed the price of {price}.")


def _overview(request: HttpRequest, **invalid_forms: BaseForm) -> HttpResponse:
    providers, policy = catalog(), ModelPolicy.current()
    default = providers.resolve() if providers.default else None
    context = {
        "warning": policy_warning(providers, policy),
        "needs_price": default if policy.scope == ModelPolicy.Scope.PRICED else None,
        "configs": provider_configs(),
        "default": default,
        "builtin_model": DEFAULT_MODEL,
        "builtin_downloaded": builtin().is_downloaded(DEFAULT_MODEL),
        "presets": PRESETS.values(),
        "known_models": known_models(providers),
        "prices": ModelPrice.objects.all(),
        "environment_prices": environment.prices().items(),
        "policy_form": ModelPolicyForm(providers=providers),
        "price_form": PriceForm(providers=providers),
    }
    return render(request, "providers/list.html", context | invalid_forms, status=422 if invalid_forms else 200)


def _edit(request: HttpRequest, provider: StoredProvider) -> HttpResponse:
    form = ProviderForm(request.POST if request.method == "POST" else None, instance=provider)
    if form.is_valid():
        form.save()
        return _done(request, f"Saved {provider}. Press Test to check it and choose a model.")
    context = {"form": form, "provider": provider, "preset": PRESETS[provider.preset]}
    if provider.pk:
        context["removal_warning"] = removal_warning(provider.name)
    return render(request, "providers/form.html", context, status=422 if form.errors else 200)


def _done(request: HttpRequest, message: str) -> HttpResponse:
    wait_for_running_runs()
    messages.success(request, message)
    return redirect("providers:list")
