"""The queries' rows as the result types that every home gives."""

from dataclasses import dataclass, replace

from graphcf.events.types import RATING
from graphcf.ids import id_order
from graphcf.model.explain.attribution import (
    PEOPLE,
    Attribution,
    MappedStep,
    Path,
    Reason,
    Step,
    Trend,
    Vote,
    Working,
    pooled_reason,
    recency_of,
    user_node,
)
from graphcf.model.request import Query, Request
from graphcf.model.results import Weighing
from graphcf.model.shapes.attribute_vectors import through_attributes
from graphcf.model.shapes.chains import unfolded
from graphcf.model.shapes.factors import TASTE
from graphcf.model.user_batch import REQUESTED, verb_of_history
from graphcf.neo4j.database import Row
from graphcf.neo4j.query.served import Generation
from graphcf.types import Id, Node


@dataclass(frozen=True)
class Answers:
    """Reads the rows that a generation gives to one who asks."""

    served: Generation
    query: Query

    def attribution(self, row: Row) -> Attribution:
        if "attribution" in row:  # a walk's reasons are completed outside Cypher
            return row["attribution"]
        return Attribution(
            baseline=row["baseline"],
            reasons=[self._reason(found, row["item"]) for found in row["because"]],
            remainder=row["remainder"],
            remainder_count=row["others"],
            trend=self._trend(row),
            working=self._working(row.get("working")),
        )

    def already(self, row: Row) -> Step | None:
        return row["already"] and self._step(row["already"])

    def _trend(self, row: Row) -> Trend | None:
        model = self.served.properties
        if not model.get("trending") or "growth" not in row:
            return None
        return Trend(1.0 if row["growth"] is None else row["growth"], model.get("days"))

    def _reason(self, found: Row, item: Id) -> Reason:
        node: Node = tuple(found["node"])
        you, target = user_node(self.query.user), ("item", item)
        if node[0] == PEOPLE:
            return self._pooled(str(node[1]), item, found)
        paths, given = [], found["paths"]
        for path in sorted(given, key=self._order) if len(given) > 1 else given:
            steps = list(map(self._step, path["steps"]))
            nodes = [you, node, TASTE, target] if steps[-1].kind == "taste" else [you, node, target]
            contribution = path.get("contribution", found["contribution"])
            paths.append(Path(nodes, steps, contribution, path.get("part")))
            if shared := path["shared"]:
                shares = dict(zip(shared["attributes"], shared["shares"], strict=True))
                paths[-1:] = through_attributes(paths[-1], shares)
            if chain := path.get("chain"):
                maps = [MappedStep("link", **step) for _, step in chain]
                paths[-1] = unfolded(paths[-1], [user for user, _ in chain], maps)
        return Reason(node, found["contribution"], paths, found["rating"], title(found))

    def _pooled(self, part: str, item: Id, found: Row) -> Reason:
        reason = pooled_reason(user_node(self.query.user), part, item, found["amount"])
        paths = [replace(path, contribution=found["contribution"]) for path in reason.paths]
        return replace(reason, contribution=found["contribution"], paths=paths)

    def _order(self, path: Row) -> int:
        return [part.get("name") for part in self.served.parts].index(path["part"])

    def _step(self, step: Row) -> Step:
        if step["kind"] != "rated":
            return Step(step["kind"], step["weight"], support=step.get("support"))
        time, times, query = step.get("time"), step.get("times") or 1, self.query
        is_named = time is not None and time >= REQUESTED
        if is_named:
            verb = verb_of_history(query, self.served.feedback)
            has_moment = query.ordered or query.user is not None
        else:
            verb = self.served.verb_of(step["event"])
            has_moment = time is not None
        return Step(
            kind="rated",
            weight=step["weight"],
            rating=step["rating"],
            verb=None if verb == RATING.verb else verb,
            times=times if times > 1 else None,
            recency=recency_of(has_moment and bool(step.get("latest")), None if is_named else time),
        )

    def _working(self, found: Row | None) -> Working | None:
        part = self.served.parts[0]
        if found is None or self.served.profile.blend or "combine" not in part:
            return None
        votes = sorted(found["votes"], key=lambda vote: id_order(vote["id"]))
        return Working(
            combine=part["combine"],
            spread=found["spread"],
            damping=part["damping"],
            votes=[Vote(vote["weight"], vote["rating"], vote["deviation"]) for vote in votes],
        )


def weighing(row: Row, request: Request) -> Weighing | None:
    if "gains" not in row:
        return None
    found, timing = row["gains"], row["timing"] or {}
    gains = {request.utility: found["utility"]} if request.utility else {}
    if request.place and request.place.decay:
        gains["distance"] = found["distance"]
    impressions, rhythm = max(timing.get("impressions") or 0, 0), timing.get("rhythm")
    return Weighing.of(gains, row["distance"], found.get("boost", 1), impressions, rhythm)


def title(row: Row) -> str | None:
    return None if row["title"] is None else str(row["title"])
