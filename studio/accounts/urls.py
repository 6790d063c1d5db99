from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from studio.accounts.views import own, signin, users

app_name = "accounts"
urlpatterns = [
    path("signin", signin.with_password, name="signin"),
    path("signin/<token>", signin.with_link, name="link"),
    path("signout", login_not_required(LogoutView.as_view()), name="signout"),
    path("settings", own.first_page, name="settings"),
    path("settings/keys", own.keys, name="keys"),
    path("settings/keys/<int:key_id>/revoke", own.revoke, name="revoke-key"),
    path("settings/password", own.password, name="password"),
    path("settings/users", users.index, name="users"),
    path("settings/users/<name>", users.detail, name="user"),
    path("settings/users/<name>/password", users.set_password, name="user-password"),
    path("settings/users/<name>/link", users.make_link, name="user-link"),
]
