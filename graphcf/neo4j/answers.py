"""The queries' rows as the result types that every home gives."""

from graphcf.model.explain.attribution import Attribution, MappedStep, Path, Reason, Step, user_node
from graphcf.model.request import Request
from graphcf.model.results import Weighing
from graphcf.model.shapes.attribute_vectors import through_attributes
from graphcf.model.shapes.chains import unfolded
from graphcf.model.shapes.factors import TASTE
from graphcf.neo4j.database import Row
from graphcf.types import Id, Node


def attribution(row: Row, user: Id | None) -> Attribution:
    if "attribution" in row:  # a walk's reasons are completed outside Cypher
        return row["attribution"]
    you, target = user_node(user), ("item", row["item"])
    reasons = [_reason(found, you, target) for found in row["because"]]
    return Attribution(row["baseline"], reasons, row["remainder"])


def weighing(row: Row, request: Request) -> Weighing | None:
    if "gains" not in row or not (request.utility or request.place):
        return None
    gains = {request.utility: row["gains"]["utility"]} if request.utility else {}
    if request.place and request.place.decay:
        gains["distance"] = row["gains"]["distance"]
    return Weighing(gains, row["distance"])


def title(row: Row) -> str | None:
    return None if row["title"] is None else str(row["title"])


def _reason(found: Row, you: Node, target: Node) -> Reason:
    node: Node = tuple(found["node"])
    paths = []
    for path in found["paths"]:
        steps = [Step(**step) for step in path["steps"]]
        nodes = [you, node, TASTE, target] if steps[-1].kind == "taste" else [you, node, target]
        paths.append(Path(nodes, steps, path["contribution"], path["part"]))
        if shared := path["shared"]:
            shares = dict(zip(shared["attributes"], shared["shares"], strict=True))
            paths[-1:] = through_attributes(paths[-1], shares)
        if chain := path.get("chain"):
            maps = [MappedStep("link", **step) for _, step in chain]
            paths[-1] = unfolded(paths[-1], [user for user, _ in chain], maps)
    return Reason(node, found["contribution"], paths, found["rating"], title(found))
