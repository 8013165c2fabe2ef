"""Fitting over an earlier model, which keeps what its owner decided."""

from graphcf.refitting.calls import refit, republish
from graphcf.refitting.decisions import Decisions

__all__ = ["Decisions", "refit", "republish"]
