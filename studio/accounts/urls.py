from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from studio.accounts.views import profile, signin, users

app_name = "accounts"
urlpatterns = [
    path("signin", signin.with_password, name="signin"),
    path("signin/<token>", signin.with_link, name="link"),
    path("signout", login_not_required(LogoutView.as_view()), name="signout"),
    path("settings", profile.index, name="settings"),
    path("settings/keys", profile.keys, name="keys"),
    path("settings/keys/<int:key_id>/revoke", profile.revoke, name="revoke-key"),
    path("settings/password", profile.password, name="password"),
    path("settings/users", users.index, name="users"),
    path("settings/users/<name>", users.detail, name="user"),
    path("settings/users/<name>/password", users.set_password, name="user-password"),
    path("settings/users/<name>/link", users.create_link, name="user-link"),
    path("settings/users/<name>/links/<int:link_id>/withdraw", users.withdraw_link, name="withdraw-link"),
]
