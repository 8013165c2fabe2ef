"""Horting's reasons, each with the chain of users that its link stands for."""

from graphcf.neo4j import queries
from graphcf.neo4j.database import Row, Transaction
from graphcf.neo4j.served import Generation


def add_chains(tx: Transaction, rows: list[Row], parameters: Row, served: Generation) -> None:
    """Give a `chain` to each path in the rows' reasons that follows a link with a map."""
    paths = [
        (reason["node"][1], path)
        for row in rows
        for reason in row.get("because", ())
        if reason["node"][0] == "user"
        for path in reason["paths"]
    ]
    if paths and any(part.get("maps") for part in served.parts):
        peers = list({peer for peer, _ in paths})
        found = tx.run(queries.prepared("chains"), **parameters, peer=peers)
        chains = {(row["peer"], row["part"]): row["steps"] for row in found}
        for peer, path in paths:
            path["chain"] = chains.get((peer, path["part"]))
