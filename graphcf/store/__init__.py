"""Changes to a model that lives in a file: durable, shared by processes, and counted once."""

from graphcf.store.database import NotStoredError
from graphcf.store.files import apply_to_file, load, refit
from graphcf.store.live_model import LiveModel

__all__ = ["LiveModel", "NotStoredError", "apply_to_file", "load", "refit"]
