"""Where the events of a model file live: durable, shared by processes, and counted once."""

from graphcf.store.database import NotStoredError
from graphcf.store.live_model import LiveModel
from graphcf.store.local import backup, load
from graphcf.store.refit import refit

__all__ = ["LiveModel", "NotStoredError", "backup", "load", "refit"]
