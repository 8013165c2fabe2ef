"""The call that reports on an experiment."""

from pydantic import Field

from graphcf.evaluation.experiments import Experiment, experiment
from graphcf.server import questions as ask
from graphcf.server.calls import Calls
from graphcf.server.service import Service

calls = Calls()


class ExperimentQuestion(ask.Question):
    goal: ask.Name | None = Field(
        None, description="The type of event that is a conversion. By default, any answer."
    )


@calls.add("/experiment", "GET", is_costly=True)
def report(service: Service, question: ExperimentQuestion) -> Experiment:
    """Each arm's users, lists and conversions, and which arm wins. It is safe to ask every day."""
    if service.recorder:
        service.recorder.flush_everywhere()
    return experiment(service.models, goal=question.goal, split=service.split)
