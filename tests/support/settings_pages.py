"""An operator who changes a real studio's settings as people do, through its forms."""

import httpx

from tests.support.studio import TIMEOUT


class Operator(httpx.Client):
    def __init__(self, studio):
        super().__init__(base_url=studio.url, timeout=TIMEOUT, trust_env=False)
        self.get(studio.sign_in_link())
        self.get("/settings/keys")

    def submit(self, path, **fields):
        answer = self.post(f"/settings/{path}", data=fields, headers={"X-CSRFToken": self.cookies["csrftoken"]})
        assert answer.status_code == 302, answer.text

    def add_provider(self, name, provider, key="", calls_at_once=64):
        fields = {"base_url": provider.url, "api_key": key, "output_limit": 100, "calls_at_once": calls_at_once}
        self.submit("providers/custom/add", name=name, **fields)

    def offer(self, *models):
        """Set the allowed models. With no arguments, every model is allowed."""
        self.submit("providers/offer", scope="listed" if models else "any", listed="\n".join(models))

    def limit_spend(self, caller, dollars):
        self.submit(f"users/{caller.name}", is_active=True, daily_spend_limit=dollars)


def as_shown(form):
    """What a browser posts for a form that nobody has touched."""
    values = {field.html_name: field.value() for field in form}
    values |= {field.html_initial_name: field.value() for field in form if field.field.show_hidden_initial}
    return {name: "" if value is None else str(value).replace("\n", "\r\n") for name, value in values.items()}
