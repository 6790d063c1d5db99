from django import forms


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=100,
        help_text="The last part of the ladder’s id. Use letters, digits, dots, hyphens and underscores.",
        widget=forms.TextInput({"class": "mono", "autofocus": True, "autocomplete": "off", "spellcheck": "false"}),
    )
