"""Horting's reasons, each with the chain of users that its link stands for."""

from graphcf.neo4j.database import Row
from graphcf.neo4j.query.question import Question
from graphcf.types import Id


def add_chains(question: Question, rows: list[Row], user: Id | None) -> None:
    """Give a `chain` to each path in the rows' reasons that follows a link with a map."""
    if not any(part.get("maps") for part in question.served.parts):
        return
    paths = [
        (reason["node"][1], path)
        for row in rows
        for reason in row.get("because", ())
        if reason["node"][0] == "user"
        for path in reason["paths"]
    ]
    if paths:
        found = question.rows("chains", {"user": user, "peer": list({peer for peer, _ in paths})})
        chains = {(row["peer"], row["part"]): row["steps"] for row in found}
        for peer, path in paths:
            path["chain"] = chains.get((peer, path["part"]))
