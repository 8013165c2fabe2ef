"""One question to one generation. Most take a single statement, and so one round trip."""

from dataclasses import dataclass, field

from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.query import rendering
from graphcf.neo4j.query.served import Generation


@dataclass
class Question:
    """Its statements give no rows once the model's name stands for another generation."""

    database: Database
    model: str
    served: Generation
    related: rendering.Related = ()
    seconds: float | None = None  # that each statement may take
    statements: int = field(default=0, init=False)

    def rows(self, query: str, parameters: Row) -> list[Row]:
        served = self.served
        text = rendering.full(
            query, served.schema, served.profile, frozenset(parameters), self.related
        )
        options = {"offset": 0, **parameters}
        given = {"model": self.model, "generation": served.id, "options": options}
        self.statements += 1
        rows = self.database.ask(text, given, self.seconds)
        return rows[0]["rows"] if query == "recommend" and served.profile.packed else rows
