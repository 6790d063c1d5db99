"""The studio's settings, in a home that is thrown away and with no way to a real provider."""

import atexit
import os
import shutil
import tempfile

_FOREIGN = ("_API_KEY", "DATABASE_URL", "REDIS_URL")
for name in [name for name in os.environ if name.startswith("STUDIO_") or name.endswith(_FOREIGN)]:
    del os.environ[name]
os.environ["STUDIO_HOME"] = tempfile.mkdtemp(prefix="ladder-studio-")
atexit.register(shutil.rmtree, os.environ["STUDIO_HOME"], ignore_errors=True)

if os.environ.get("TEST_ON_POSTGRES"):
    from tests.support.servers import Postgres

    _postgres = Postgres().__enter__()
    atexit.register(_postgres.__exit__)
    os.environ["DATABASE_URL"] = _postgres.url()

from studio.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
