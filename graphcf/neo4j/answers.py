"""The queries' rows as the result types that every home gives."""

from graphcf.model.reasons import Account, Path, Reason, Step, user_node
from graphcf.neo4j.database import Row
from graphcf.types import Id, Node


def account(row: Row, user: Id | None) -> Account:
    you, target = user_node(user), ("item", row["item"])
    reasons = [_reason(found, you, target) for found in row["because"]]
    return Account(row["baseline"], reasons, row["remainder"])


def title(row: Row) -> str | None:
    return None if row["title"] is None else str(row["title"])


def _reason(found: Row, you: Node, target: Node) -> Reason:
    node: Node = tuple(found["node"])
    paths = [
        Path([you, node, target], [Step(**s) for s in p["steps"]], p["contribution"], p["part"])
        for p in found["paths"]
    ]
    return Reason(node, found["contribution"], paths, found["rating"], title(found))
