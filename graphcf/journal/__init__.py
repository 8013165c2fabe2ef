"""Changes to a model that lives in a file: durable, shared by processes, and counted once."""

from graphcf.journal.database import NotStoredError
from graphcf.journal.files import apply_to_file, load, refit
from graphcf.journal.live_model import LiveModel

__all__ = ["LiveModel", "NotStoredError", "apply_to_file", "load", "refit"]
