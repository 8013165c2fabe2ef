"""A call is a function from a question to a reply. Its docstring is its documentation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from graphcf.server.service import Service

Answer = TypeVar("Answer", bound=Callable[[Service, Any], Any])


@dataclass(frozen=True)
class Call:
    """
    Args:
        path: Where it is served.
        methods: GET takes the question from the URL, and POST from a JSON body.
        answer: Runs in a thread. It gives what can be written as JSON, or a whole response.
        question: The type of the question.
        reply: The type of the reply's JSON; None for a picture.
        writes: Whether it changes a model.
        is_costly: Whether it takes long, whatever the question.
    """

    path: str
    methods: tuple[str, ...]
    answer: Callable[[Service, Any], Any]
    question: Any
    reply: Any = None
    writes: bool = False
    is_costly: bool = False


class Calls(list[Call]):
    """Its `add` is a decorator, which reads the types from the function's annotations."""

    def __init__(self, writes: bool = False) -> None:
        self._writes = writes

    def add(
        self, path: str, *methods: str, reply: Any = ..., is_costly: bool = False
    ) -> Callable[[Answer], Answer]:
        def register(answer: Answer) -> Answer:
            _, question, returned = get_type_hints(answer).values()
            self.append(
                Call(
                    path=path,
                    methods=methods,
                    answer=answer,
                    question=question,
                    reply=returned if reply is ... else reply,
                    writes=self._writes,
                    is_costly=is_costly,
                )
            )
            return answer

        return register
