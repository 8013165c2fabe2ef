"""`graphcf serve`: a model behind HTTP, and a page to try it on. `app` needs the extra `serve`."""

from graphcf.journal import Journal

__all__ = ["Journal"]
