"""A small model that runs in this process, so that ladders run before any provider is set up.

Only `install`, `convert` and `generate` need the `builtin` extra, and they are imported on first use.
"""

from runtime.providers.builtin.models import DEFAULT_MODEL, MODELS, find_model
from runtime.providers.builtin.provider import Builtin

__all__ = ["DEFAULT_MODEL", "MODELS", "Builtin", "find_model"]
