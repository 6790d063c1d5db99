"""The studio's settings, in a home that is thrown away and with no way to a real provider."""

import atexit
import os
import shutil
import tempfile

_FOREIGN = ("_API_KEY", "DATABASE_URL", "REDIS_URL")
for name in [name for name in os.environ if name.startswith(("STUDIO_", "OTEL_")) or name.endswith(_FOREIGN)]:
    del os.environ[name]
os.environ["STUDIO_HOME"] = tempfile.mkdtemp(prefix="ladder-studio-")
atexit.register(shutil.rmtree, os.environ["STUDIO_HOME"], ignore_errors=True)

from studio.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
