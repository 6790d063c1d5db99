"""The tests' settings, on a PostgreSQL server that lives as long as this process."""

import atexit
import os

import pytest

from studio.environment import database
from tests.settings import *  # noqa: F403

pytest.register_assert_rewrite("tests.support.studio")

from tests.support.servers import Postgres  # noqa: E402

_server = Postgres().__enter__()
atexit.register(_server.__exit__)
os.environ["DATABASE_URL"] = _server.url()
DATABASES = {"default": database(default={})}
