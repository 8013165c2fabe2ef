"""A model that lives in Neo4j. Each call runs a query of cypher/ there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphcf import progress
from graphcf.graph import RatingGraph
from graphcf.graph.contexts import Context
from graphcf.graph.ids import new_id
from graphcf.io.export import Columns
from graphcf.model.backend import ExplainResult
from graphcf.model.explain.attribution import Attribution, ExplainedScore
from graphcf.model.recommender import Recommender
from graphcf.model.request import Query, Request
from graphcf.model.results import Predictions, RatedItem, Recommendation, ScoredItem, ScoredUser
from graphcf.neo4j import answers, queries, walks
from graphcf.neo4j.attributes import items_related, require_attributes
from graphcf.neo4j.batches import spans
from graphcf.neo4j.chains import add_chains
from graphcf.neo4j.database import Database, Row, Transaction
from graphcf.neo4j.reading import read_graph
from graphcf.neo4j.schema import Schema
from graphcf.neo4j.search import search
from graphcf.neo4j.served import Generation, capped, unknown
from graphcf.types import Id, Side, Task

USERS_IN_A_BLOCK = 100

_CHECK = """
RETURN COLLECT { MATCH (m:GraphcfModel {name: $model}) RETURN m.generation }[0] AS generation,
       [id IN $users WHERE NOT EXISTS { (:User {userId: id}) }] AS user,
       [id IN $items WHERE NOT EXISTS { (:Item {itemId: id}) }] AS item
"""


class PublishedModel(Recommender):
    """The model that is served under a name. It follows that name when it is published again."""

    def __init__(self, database: Database, name: str) -> None:
        self.name, self._database = name, database
        self._follow()

    @property
    def graph(self) -> RatingGraph:
        """All the ratings, read from the database now."""
        graph = read_graph(self._database, None, None, list(self.about.contexts), self.feedback)
        return replace(graph, hidden=tuple(item for item in self.hidden if item in graph.items))

    @property
    def schema(self) -> Schema:
        """The names of the graph that this model was published on."""
        return self._served.schema

    def unrate(self, user: Id, item: Id) -> None:
        pair = {"user": self._served.typed("user", user), "item": self._served.typed("item", item)}
        self._ask("unrate", pair, writes=True)

    def _rate(self, user: Id, item: Id, value: float, context: Context) -> None:
        integers = self._served.integers
        pair = {
            "user": new_id(user, "user", integers["user"]),
            "item": new_id(item, "item", integers["item"]),
        }
        if not self._ask(
            "rate", {**pair, "rating": value, "request": {"context": context}}, writes=True
        ):
            self.feedback.checked(value)  # the name now stands for a model on another scale

    @property
    def hidden(self) -> list[Id]:
        query = "MATCH (named:GraphcfModel {name: $model}) UNWIND named.hidden AS id RETURN id"
        return [row["id"] for row in self._database.read(query, model=self.name)]

    def _set_hidden(self, items: Sequence[Id], hidden: bool) -> None:
        asked = {"item": self._served.all_typed("item", items), "hidden": hidden}
        self._ask("hide", asked, writes=True)

    def known_items(self, items: Sequence[Id]) -> list[Id | None]:
        labels = self._served.all_typed("item", items)
        missing = set(self._missing("item", labels))
        return [None if label in missing else label for label in labels]

    def ratings_of(self, user: Id) -> list[RatedItem]:
        rows = self._ask("ratings", {"user": self._served.typed("user", user), "request": {}})
        return [RatedItem(row["item"], row["rating"], answers.title(row)) for row in rows]

    def refresh(self) -> None:
        self._follow()

    def _search(self, side: Side, text: str, n: int) -> list[Any]:
        return search(self._database, self.name, side, text, n)

    def _recommend(self, subject: Query, request: Request) -> Iterable[Recommendation]:
        asked = self._served.asking(subject, **self._filters(request))
        rows = self._ask("recommend", asked)
        if not rows:
            require_attributes(self._database, request)
        for row in rows:
            found = answers.attribution(row, asked["user"])
            found = Attribution(remainder=row["score"]) if request.reasons == 0 else found
            terms = (found.reasons, found.baseline, found.remainder, answers.title(row))
            rest = (self.feedback, answers.weighing(row, request))
            yield Recommendation(row["item"], row["score"], row["fallback"], *terms, *rest)

    def _recommend_blocks(self, users: Sequence[Id] | None, request: Request) -> Iterator[Columns]:
        everyone = "MATCH (n:User) WHERE n.userId IS NOT NULL RETURN n.userId AS id ORDER BY id"
        if users is None:
            users = [row["id"] for row in self._database.read(everyone)]
        chosen = self._served.all_typed("user", users)
        with progress.step("Recommending", len(chosen)) as advance:
            for span in spans(len(chosen), USERS_IN_A_BLOCK) or [slice(0, 0)]:
                rows = [
                    (user, rank, result.item, result.score, result.fallback)
                    for user in chosen[span]
                    for rank, result in enumerate(self._recommend(Query(user), request), 1)
                ]
                names = ("user", "rank", "item", "score", "fallback")
                yield {name: [row[at] for row in rows] for at, name in enumerate(names)}
                advance(span.stop - span.start)

    def _predict_for(self, subject: Query, item: Id, context: Context) -> Predictions:
        items = [self._served.typed("item", item)]
        user = self._served.asking(subject)["user"]
        return _columns(
            [user], items, self._predictions(subject, items, reasons=0, context=context)
        )

    def _predict_pairs(
        self, users: Sequence[Id], items: Sequence[Id], strict: bool, context: Context
    ) -> Predictions:
        users, items = self._served.all_typed("user", users), self._served.all_typed("item", items)
        wanted: dict[Id, dict[Id, None]] = defaultdict(dict)
        for user, item in zip(users, items, strict=True):
            wanted[user][item] = None
        strangers = set() if strict else set(self._missing("user", list(wanted)))
        found = {}
        with progress.step("Predicting", len(wanted)) as advance:
            for user, theirs in wanted.items():
                subject = Query(None, {}) if user in strangers else Query(user)
                request = {"reasons": 0, "strict": strict, "context": context}
                for row in self._predictions(subject, list(theirs), **request):
                    found[user, row["item"]] = row
                advance(1)
        return _columns(users, items, [found[pair] for pair in zip(users, items, strict=True)])

    def _predictions(self, subject: Query, items: list[Id], **request: Any) -> list[Row]:
        asked = {**self._served.asking(subject, **request), "item": items}
        rows = self._ask("predict", asked)
        self._require_predictions()  # the name may have come to stand for a ranker
        return rows

    def _explain(self, subject: Query, item: Id, task: Task, request: Request) -> ExplainResult:
        item, filters = self._served.typed("item", item), self._served.request(request)
        asked = self._served.asking(subject, **filters | {"repeats": True, "explain": item})
        if task == "rating":
            (row,) = self._predictions(subject, [item], **filters)
        else:
            rows = self._ask("recommend", asked)
            row = rows[0] if rows else self._unreached(item)
            if not row["score"]:
                require_attributes(self._database, request)
        explained_score = ExplainedScore(
            row["score"], answers.attribution(row, asked["user"]), row.get("level")
        )
        return ExplainResult(
            asked["user"], item, answers.title(row), explained_score, answers.weighing(row, request)
        )

    def _unreached(self, item: Id) -> Row:
        """The row for an item that no path leads to."""
        query = "OPTIONAL MATCH (n:Item {itemId: $item}) RETURN $item AS item, n.title AS title"
        row = self._database.read(query, item=item)[0]
        return {**row, "score": 0.0, "because": [], "baseline": 0.0, "remainder": 0.0}

    def _similar(self, side: Side, label: Id, request: Request) -> list[Any]:
        asked = {side: self._served.typed(side, label), "request": self._filters(request)}
        rows = self._ask(f"similar_{side}s", asked)
        if not rows:
            require_attributes(self._database, request)
        if side == "user":
            return [ScoredUser(**row) for row in rows]
        return [ScoredItem(row["item"], row["score"], answers.title(row)) for row in rows]

    def _audience(self, item: Id, n: int) -> list[ScoredUser]:
        asked = {"item": self._served.typed("item", item), "request": {"n": capped(n)}}
        return [ScoredUser(**row) for row in self._ask("audience", asked)]

    def _ask(self, query: str, asked: Row, *, writes: bool = False) -> list[Row]:
        """A query's rows, all from one generation. An id that the graph lacks is an error."""
        parameters, named = {**asked, "model": self.name}, _named(asked)

        def work(tx: Transaction) -> tuple[list[Row], Row]:
            if walking:
                rows = walks.answer(tx, query, parameters, served)
            else:
                rows = tx.run(queries.prepared(query), **parameters)
                add_chains(tx, rows, parameters, served)
            return rows, tx.run(_CHECK, model=self.name, **named)[0]

        while True:
            served = self._served
            walking = walks.walks_for(query, served)
            with walks.time_limit(walking) as seconds:
                rows, check = self._database.transact(work, writes=writes, seconds=seconds)
            if check["generation"] == served.id:
                break
            self._follow()
        for side in ("user", "item"):
            for label in check[side]:
                raise unknown(side, label)
        return rows

    def _follow(self) -> None:
        served = Generation.served(self._database, self.name)
        self._database = replace(self._database, schema=served.schema)
        self._served, self.about, self.feedback = served, served.about, served.feedback

    def _missing(self, side: Side, labels: list[Id]) -> list[Id]:
        named = {"users": [], "items": [], f"{side}s": labels}
        return self._database.read(_CHECK, model=self.name, **named)[0][side]

    def _filters(self, request: Request) -> Row:
        """The request as Cypher takes it, with `within` for requirements on related nodes."""
        filters = self._served.request(request)
        for need in filters["where"].copy():
            if (items := items_related(self._database, need)) is not None:
                filters["where"].remove(need)
                filters["within"] = sorted({*items} & {*filters.get("within", items)})
        return filters

    def __repr__(self) -> str:
        return f"<PublishedModel: {self.about.method} as {self.name!r} in Neo4j>"


def _named(asked: Row) -> Row:
    """The ids in a question that must exist."""
    request, item = asked.get("request", {}), asked.get("item")
    items = item if isinstance(item, list) else [item]
    items = [
        *items,
        request.get("explain"),
        *request.get("exclude", ()),
        *(request.get("among") or ()),
    ]
    return {
        "users": [user for user in [asked.get("user")] if user is not None],
        "items": [item for item in items if item is not None and request.get("strict", True)],
    }


def _columns(users: Sequence[Id | None], items: Sequence[Id], rows: list[Row]) -> Predictions:
    values = np.array([row["value"] for row in rows], np.float64)
    return Predictions(users, items, values, np.array([row["support"] for row in rows], np.intp))
