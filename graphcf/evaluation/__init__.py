"""How good a method is: splits, measures, reports and a search for better settings."""

from graphcf.evaluation.accuracy import Interval
from graphcf.evaluation.report import Report, Row
from graphcf.evaluation.run import evaluate
from graphcf.evaluation.splits import split

__all__ = ["Interval", "Report", "Row", "evaluate", "split"]
