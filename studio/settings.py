"""Settings come from the environment and nowhere else. docs/configuration.md lists the variables."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveInt

from runtime.providers.presets import PRESETS
from studio import home
from studio.environment import database, public_address, read, redis_address, runner, webhook
from studio.otel_environment import collector

_Amount = Annotated[Decimal, Field(gt=0)]

# The studio's own settings

HOME: Path = home.prepare(read("STUDIO_HOME", str, "~/.ladder-studio"))
RUNS_DIR: Path = read("STUDIO_RUNS_DIR", Path, HOME / "runs").expanduser().resolve()
EUR_PER_USD: Decimal = read("STUDIO_EUR_PER_USD", _Amount, Decimal("0.86"))
RUNNER: str = runner()
RUNS_AT_ONCE: int = read("STUDIO_RUNS_AT_ONCE", PositiveInt, 200)
RUNS_AT_ONCE_PER_USER: int = read("STUDIO_RUNS_AT_ONCE_PER_USER", PositiveInt, 50)
TRIALS_AT_ONCE: int = read("STUDIO_TRIALS_AT_ONCE", PositiveInt, 24)
RUN_MEMORY_MB: int = read("STUDIO_RUN_MEMORY_MB", PositiveInt, 384)
COMPUTE_SECONDS: float = read("STUDIO_COMPUTE_SECONDS", Annotated[float, Field(ge=0.1, le=86_400)], 60)
STORAGE_LIMIT_MB: int | None = read("STUDIO_STORAGE_LIMIT_MB", PositiveInt, None)
RETENTION_DAYS: int | None = read("STUDIO_RETENTION_DAYS", Annotated[int, Field(gt=0, le=36_500)], None)

_maxima = {
    "max_spend": read("STUDIO_MAX_SPEND", _Amount, None),
    "max_hops": read("STUDIO_MAX_HOPS", PositiveInt, None),
    "max_llm_calls": read("STUDIO_MAX_LLM_CALLS", PositiveInt, None),
    "max_recursion": read("STUDIO_MAX_RECURSION", NonNegativeInt, None),
    "max_tool_calls": read("STUDIO_MAX_TOOL_CALLS", PositiveInt, None),
}
MAXIMA: dict[str, Any] = {ceiling: maximum for ceiling, maximum in _maxima.items() if maximum is not None}

# Providers. These stay as typed; a system check says what is wrong with one.

STUDIO_BASE_URL: str = read("STUDIO_BASE_URL", str, "")
STUDIO_API_KEY: str = read("STUDIO_API_KEY", str, "")
STUDIO_ALLOWED_PARAMS: str = read("STUDIO_ALLOWED_PARAMS", str, "")
STUDIO_MODEL: str = read("STUDIO_MODEL", str, "")
STUDIO_PRICES: str = read("STUDIO_PRICES", str, "")
PRESET_API_KEYS = {name: read(preset.key_variable, str, "") for name, preset in PRESETS.items() if preset.key_variable}

# Tools

_mcp_config = read("STUDIO_MCP_CONFIG", Path, None)
STUDIO_MCP_CONFIG: Path | None = _mcp_config.expanduser().absolute() if _mcp_config else None
STUDIO_SHELL: str = read("STUDIO_SHELL", Literal["bubblewrap"], "")

# The outbox

STUDIO_WEBHOOK_URL, STUDIO_WEBHOOK_SECRET = webhook()
OTEL_COLLECTOR, OTEL_PROBLEM = collector()

# Storage

HOME_DATABASE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "studio.sqlite3",
    "OPTIONS": {
        # Some builds overwrite every deleted page by default, which takes as much space again in the WAL.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            f"PRAGMA secure_delete=FAST; PRAGMA journal_size_limit={8 * 2**20}"
        ),
        # A deferred transaction that reads and then writes fails at once instead of waiting its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    },
    # In memory, SQLite would lock differently from the real thing.
    "TEST": {"NAME": HOME / "test.sqlite3"},
}
DATABASES = {"default": database(default=HOME_DATABASE)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL: str | None = redis_address()
CHANNEL_LAYERS = {
    "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
    if REDIS_URL
    else {"BACKEND": "channels.layers.InMemoryChannelLayer"}
}

# Addresses and security

DEBUG = False
SECRET_KEY = read("STUDIO_SECRET_KEY", Annotated[str, Field(min_length=50)], None) or home.secret_key(HOME)

_public = public_address()
STUDIO_URL: str = str(_public).rstrip("/") if _public else ""
PATH_PREFIX: str = urlsplit(STUDIO_URL).path  # Such as "/tools/studio", or empty.
LINK_BASE: str = STUDIO_URL or "http://127.0.0.1:8000"  # For `public_url`. `serve` puts its own here.
ALLOWED_HOSTS: list[str] = ["localhost", "127.0.0.1", "[::1]", *([str(_public.host)] if _public else [])]
CSRF_TRUSTED_ORIGINS = [STUDIO_URL.removesuffix(PATH_PREFIX)] if STUDIO_URL else []
CSRF_FAILURE_VIEW = "studio.web.errors.csrf_failure"

if PATH_PREFIX:
    FORCE_SCRIPT_NAME = SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = PATH_PREFIX
    MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"  # Their cookie is for the whole host.

if STUDIO_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^" + re.escape(f"{PATH_PREFIX}/healthz".lstrip("/")) + "$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# A run's input is at most 2 MB, and JSON may spend six bytes on each of them.
DATA_UPLOAD_MAX_NUMBER_FILES = 2000  # More than a shared folder holds, so that its own limit is what refuses.
DATA_UPLOAD_MAX_MEMORY_SIZE: int = read("STUDIO_MAX_REQUEST_MB", PositiveInt, 16) * 2**20

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{check}Validator"}
    for check in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:signin"
LOGIN_REDIRECT_URL = "ladders:library"

# Django

INSTALLED_APPS = [
    "studio",
    "studio.accounts",
    "studio.providers",
    "studio.tools",
    "studio.ladders",
    "studio.slates",
    "studio.runs",
    "studio.datasets",
    "studio.inbox",
    "studio.outbox",
    "studio.experiments",
    "studio.playground",
    "studio.costs",
    "studio.traces",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_ace",
    "django_htmx",
    "ninja",
    *(["procrastinate.contrib.django"] if RUNNER == "workers" else []),
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "studio.web.middleware.ContentSecurityPolicy",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "studio.web.middleware.SignInRequired",
    "studio.web.middleware.RefusalPages",
]

ROOT_URLCONF = "studio.urls"
ASGI_APPLICATION = "studio.asgi.application"
APPEND_SLASH = False
TIME_ZONE = "UTC"
USE_I18N = False

# A wheel has templates/ and static/ inside this package, where Django finds them as any app's. A checkout has them
# beside it.
_package = Path(__file__).parent
_checkout = [] if (_package / "templates").is_dir() else [_package.parent]

STATIC_URL = f"{PATH_PREFIX}/static/"
STORAGES = {"staticfiles": {"BACKEND": "studio.staticfiles.HashedUrlStorage"}}
STATICFILES_DIRS = [root / "static" for root in _checkout]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [root / "templates" for root in _checkout],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "studio.inbox.context_processors.inbox_count",
            ]
        },
    }
]
FORM_RENDERER = "studio.web.forms.Renderer"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Django warns of every 4xx response, which concerns the caller and not the operator.
        "django": {"handlers": [], "level": "ERROR"},
        # These log every attempt to reach a server that is down. The studio logs the outage once.
        "channels_redis": {"level": "CRITICAL"},
        "psycopg.pool": {"level": "ERROR"},
    },
}
