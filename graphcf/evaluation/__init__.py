"""How good a method is: splits, measures, reports, a search for settings, and experiments."""

from graphcf.evaluation.accuracy import Interval
from graphcf.evaluation.arms import Split
from graphcf.evaluation.experiments import Experiment, experiment
from graphcf.evaluation.report import Report
from graphcf.evaluation.row import Row
from graphcf.evaluation.run import evaluate
from graphcf.evaluation.splits import split
from graphcf.evaluation.tuning import Tuning, tune

__all__ = [
    "Experiment",
    "Interval",
    "Report",
    "Row",
    "Split",
    "Tuning",
    "evaluate",
    "experiment",
    "split",
    "tune",
]
