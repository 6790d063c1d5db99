from django import forms


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=100,
        help_text="The last part of the ladder’s id. Use letters, digits, dots, hyphens and underscores.",
        widget=forms.TextInput({"class": "mono", "autofocus": True, "autocomplete": "off", "spellcheck": "false"}),
    )


class RenameForm(NameForm):
    free_old_names = forms.BooleanField(
        required=False,
        label="Let a new ladder take an old name",
        help_text="Callers and handoffs that still use that name will then reach the new ladder.",
    )
