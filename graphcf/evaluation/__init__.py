"""How good a method is: splits, measures, reports and a search for better settings."""

from graphcf.evaluation.accuracy import Interval
from graphcf.evaluation.report import Report
from graphcf.evaluation.row import Row
from graphcf.evaluation.run import evaluate
from graphcf.evaluation.splits import split
from graphcf.evaluation.tuning import Tuning, tune

__all__ = ["Interval", "Report", "Row", "Tuning", "evaluate", "split", "tune"]
