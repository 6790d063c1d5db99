from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm

from studio.accounts import throttle
from studio.accounts.keys import NAME_LIMIT
from studio.accounts.models import User
from studio.web.changes_form import ChangesForm

OPERATOR_HELP = "Sees every user's runs, and sets up providers and users."


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That name and password do not match."}

    def clean_username(self) -> str:
        return User.normalize_username(self.cleaned_data["username"])[:40]

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request
        throttle.count_attempt(self.request, self.cleaned_data["username"])
        super().clean()
        throttle.forget_attempts(self.cleaned_data["username"])
        return self.cleaned_data


class NewPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(user, data)
        self.fields["new_password1"].help_text = "At least 8 characters: not only digits, nor a common password."
        self.fields["new_password2"].label = "New password again"
        self.fields["new_password2"].help_text = ""


class ChangePasswordForm(NewPasswordForm):
    current_password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))
    field_order = ["current_password"]

    def clean_current_password(self) -> None:
        if not self.user.check_password(self.cleaned_data["current_password"]):
            raise forms.ValidationError("That is not your current password. If you have lost it, use a sign-in link.")


class KeyForm(forms.Form):
    name = forms.CharField(
        label="Name", max_length=NAME_LIMIT, required=False, widget=forms.TextInput({"placeholder": "What it is for"})
    )


class NewUserForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username", "is_staff"]
        labels = {"is_staff": "Operator"}
        help_texts = {"is_staff": OPERATOR_HELP}
        widgets = {"username": forms.TextInput({"autocapitalize": "none", "autocomplete": "off"})}

    def clean_username(self) -> str:
        return User.normalize_username(self.cleaned_data["username"])


class AccessForm(ChangesForm):
    class Meta:
        model = User
        fields = ["is_active", "is_staff", "daily_spend_limit", "storage_limit_mb"]
        labels = {
            "is_active": "Active",
            "is_staff": "Operator",
            "daily_spend_limit": "Daily spend limit (USD)",
            "storage_limit_mb": "Storage limit (MB)",
        }
        help_texts = {
            "is_active": "Deactivating a user signs them out, withdraws their links, disables their keys and "
            "pauses their runs. Their ladders and runs stay.",
            "is_staff": OPERATOR_HELP,
            "daily_spend_limit": "Leave it empty for no limit.",
        }
        widgets = {"daily_spend_limit": forms.NumberInput({"min": 0})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        default = f"the default of {settings.STORAGE_LIMIT_MB:,} MB" if settings.STORAGE_LIMIT_MB else "no limit"
        self.fields["storage_limit_mb"].help_text = f"Leave it empty for {default}."
        if (limit := self.instance.daily_spend_limit) is not None:
            self.initial["daily_spend_limit"] = f"{limit.normalize():f}"
