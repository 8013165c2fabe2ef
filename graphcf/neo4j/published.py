"""A model that lives in Neo4j. Each call renders a query for it, and runs that there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphcf import progress
from graphcf.arguments import as_tuple
from graphcf.events.changes import Change, SetItems
from graphcf.events.contexts import Context
from graphcf.events.tallies import Tallies, Tally
from graphcf.files.export import Columns
from graphcf.graph import RatingGraph
from graphcf.model.backend import ExplainResult, Freshness
from graphcf.model.explain.attribution import Attribution, ExplainedScore
from graphcf.model.overview import Overview
from graphcf.model.recommender import Recommender
from graphcf.model.request import Query, Request
from graphcf.model.results import (
    BoughtTogether,
    Predictions,
    RatedItem,
    Recommendation,
    Results,
    ScoredItem,
    ScoredUser,
)
from graphcf.model.together import no_baskets
from graphcf.neo4j import status
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.events import live
from graphcf.neo4j.events.reading import read_graph, with_listed
from graphcf.neo4j.migrations import migrate
from graphcf.neo4j.publish import updating
from graphcf.neo4j.publish.generations import VERSION, served_properties
from graphcf.neo4j.publish.printed import note_printed
from graphcf.neo4j.query import answers, look_ups, rendering
from graphcf.neo4j.query.answers import Answers
from graphcf.neo4j.query.asking import ask
from graphcf.neo4j.query.attributes import related_types
from graphcf.neo4j.query.overview import overview_in
from graphcf.neo4j.query.profile import ANY_MODEL
from graphcf.neo4j.query.search import Search
from graphcf.neo4j.query.served import Generation, capped
from graphcf.neo4j.schema import Schema
from graphcf.neo4j.tallies import TallyWriter, read_tallies
from graphcf.types import AttributeValue, Id, Side, Task


class PublishedModel(Recommender):
    """The model that is served under a name. It follows that name when it is published again."""

    def __init__(self, database: Database, name: str) -> None:
        self.name, self._database, self._searches = name, database, Search(name)
        self._tally_writer = TallyWriter()
        self.refresh()

    def refresh(self) -> None:
        served = Generation.served(self._database, self.name)
        self._database = self._database.using(served.schema)
        self._served, self.about, self.feedback = served, served.about, served.feedback

    @property
    def schema(self) -> Schema:
        """The names of the graph that this model was published on."""
        return self._served.schema

    def cypher(self, query: str = "recommend", options: Iterable[str] = ()) -> str:
        """Return the short form of a query, for this kind of model and in its graph's names.

        Its text does not depend on the data, so it keeps working through events, updates and
        publishes. From now on, a publish of a model that it would not serve needs `force`.

        Args:
            query: The name of a file in cypher/, such as "recommend" or "similar_items".
            options: The options to take as parameters, such as ["n", "exclude"].
        """
        self.refresh()
        served, model = self._served, self._served.properties
        # The data decides which parts a blend has, and an older model has no signature.
        is_general = served.profile.blend or "signature" not in model
        profile = ANY_MODEL if is_general else served.profile
        text = rendering.short(
            query,
            served.schema,
            profile,
            as_tuple(options),
            related=related_types(self._database),
            kind=model["kind"],
            scale=(model["top"], model["disliked"]) if "top" in model else None,
        )
        if query not in rendering.WITHOUT_MODEL and query not in rendering.WRITES:
            note_printed(self._database, self.name, rendering.signature(profile, served.schema))
        return text

    @property
    def graph(self) -> RatingGraph:
        """All the events, read from the database now."""
        contexts = list(self.about.contexts)
        graph = read_graph(self._database, context=contexts, feedback=self.feedback)
        return with_listed(graph, self.hidden, self.ignored)

    @property
    def hidden(self) -> list[Id]:
        return look_ups.listed(self._database, self.name, "hidden")

    @property
    def ignored(self) -> list[Id]:
        return look_ups.listed(self._database, self.name, "ignored")

    def update(self) -> None:
        migrate(self._database)
        self.refresh()
        updating.update(self._database, self.name, self)
        self.refresh()

    def _apply(self, changes: Sequence[Change]) -> Sequence[Change]:
        model = served_properties(self._database, self.name)
        if model["version"] < VERSION:
            migrate(self._database)
            model = served_properties(self._database, self.name)
        made = live.apply_changes(self._database, model, changes)
        if any(isinstance(change, SetItems) for change in changes):
            self._searches.expire()
        return made

    def freshness(self) -> Freshness:
        return status.freshness(self._database, self.name)

    def tallies(self) -> Tallies:
        """Return what experiments have counted on this model's users, for `graphcf.experiment`."""
        return read_tallies(self._database)

    def add_tallies(self, tallies: Sequence[Tally]) -> None:
        """Add to an experiment's counts, as the service does."""
        self._tally_writer.add(self._database, tallies, self._served.properties["integerUsers"])

    def overview(self) -> Overview:
        return overview_in(self._database, self.feedback)

    def known_items(self, items: Sequence[Id]) -> list[Id | None]:
        labels = self._served.all_typed("item", items)
        missing = set(
            look_ups.check(self._database, self.name, [], labels)["item"] if labels else ()
        )
        return [None if label in missing else label for label in labels]

    def attributes_of(self, item: Id) -> dict[str, AttributeValue]:
        return look_ups.attributes_of(self._database, self._served.typed("item", item))

    def ratings_of(self, user: Id) -> list[RatedItem]:
        return Results(
            RatedItem(
                item=row["item"],
                rating=row["rating"],
                title=answers.title(row),
                time=row["time"],
                verb=self._served.verb_of(row["event"]),
            )
            for row in self._ask("ratings", self._served.who(Query(user)))
        )

    def _search(self, side: Side, text: str, n: int) -> list[Any]:
        return self._searches.find(self._database, side, text, n)

    def _recommend(self, query: Query, request: Request) -> Iterator[Recommendation]:
        who = self._served.who(query)
        rows = self._ask("recommend", who, request)
        read = Answers(self._served, replace(query, user=who["user"]))
        for row in rows:
            has_reasons = request.reasons != 0 and not row["fallback"]
            yield Recommendation.of(
                row["item"],
                row["score"],
                read.attribution(row) if has_reasons else Attribution(remainder=row["score"]),
                title=answers.title(row),
                feedback=self.feedback,
                fallback=row["fallback"],
                weighing=answers.weighing(row, request),
                already=read.already(row),
            )

    def _recommend_blocks(self, users: Sequence[Id] | None, request: Request) -> Iterator[Columns]:
        users = look_ups.present_users(self._database) if users is None else users
        return self._one_by_one(self._served.all_typed("user", users), request)

    def _predict_for(self, query: Query, item: Id, context: Context) -> Predictions:
        who, items = self._served.who(query), [self._served.typed("item", item)]
        rows = self._predictions({**who, "item": items}, Request(n=1, context=dict(context)))
        return _columns([who["user"]], items, rows)

    def _predict_pairs(
        self, users: Sequence[Id], items: Sequence[Id], strict: bool, context: Context
    ) -> Predictions:
        users, items = self._served.all_typed("user", users), self._served.all_typed("item", items)
        wanted: dict[Id, dict[Id, None]] = defaultdict(dict)
        for user, item in zip(users, items, strict=True):
            wanted[user][item] = None
        strangers = set(() if strict else look_ups.check(self._database, self.name, wanted)["user"])
        found: dict[tuple[Id, Id], Row] = {}
        request = Request(n=1, context=dict(context))
        with progress.step("Predicting", len(wanted)) as advance:
            for user, theirs in wanted.items():
                who = self._served.who(Query(None, {}) if user in strangers else Query(user))
                asked = {**who, "item": list(theirs), **({} if strict else {"strict": False})}
                found |= {(user, row["item"]): row for row in self._predictions(asked, request)}
                advance(1)
        return _columns(users, items, [found[pair] for pair in zip(users, items, strict=True)])

    def _predictions(self, asked: Row, request: Request) -> list[Row]:
        rows = self._ask("predict", asked, request)
        self._require_predictions()  # the name may have come to stand for a ranker
        return rows

    def _explain(self, query: Query, item: Id, task: Task, request: Request) -> ExplainResult:
        who, item = self._served.who(query), self._served.typed("item", item)
        if task == "rating":
            (row,) = self._predictions({**who, "item": [item]}, request)
        else:
            (row,) = self._ask("recommend", {**who, "explain": [item]}, request)
        read = Answers(self._served, replace(query, user=who["user"]))
        return ExplainResult(
            user=who["user"],
            item=item,
            title=answers.title(row),
            explained_score=ExplainedScore(row["score"], read.attribution(row), row.get("level")),
            weighing=answers.weighing(row, request),
            already=read.already(row),
        )

    def _scores(self, query: Query, items: Sequence[Id], request: Request) -> Sequence[float]:
        labels = self._served.all_typed("item", items)
        asked = {**self._served.who(query), "explain": labels}
        rows = self._ask("recommend", asked, replace(request, n=len(labels), reasons=0))
        scores = {row["item"]: row["score"] for row in rows}
        return [scores[label] for label in labels]

    def _titles(self, items: Sequence[Id]) -> list[str | None]:
        return look_ups.titles(self._database, self._served.all_typed("item", items))

    def _similar(self, side: Side, label: Id, request: Request) -> list[Any]:
        rows = self._ask(f"similar_{side}s", {side: self._served.typed(side, label)}, request)
        return [ScoredUser(**row) if side == "user" else _scored(row) for row in rows]

    def _together(self, items: Sequence[Id], request: Request) -> list[BoughtTogether]:
        rows = self._ask("together", {"item": self._served.all_typed("item", items)}, request)
        if not rows and not look_ups.has_baskets(self._database):
            raise no_baskets()
        return [BoughtTogether(**{**row, "title": answers.title(row)}) for row in rows]

    def _trending(self, request: Request) -> list[ScoredItem]:
        return list(map(_scored, self._ask("trending", {}, request)))

    def _audience(self, item: Id, n: int) -> list[ScoredUser]:
        asked = {"item": self._served.typed("item", item), "n": capped(n)}
        return [ScoredUser(**row) for row in self._ask("audience", asked)]

    def _ask(self, query: str, asked: Row, request: Request | None = None) -> list[Row]:
        while (rows := ask(self._database, self.name, self._served, query, asked, request)) is None:
            self.refresh()
        return rows

    def __repr__(self) -> str:
        return f"<PublishedModel: {self.about.method} as {self.name!r} in Neo4j>"


def _scored(row: Row) -> ScoredItem:
    return ScoredItem(row["item"], row["score"], answers.title(row))


def _columns(users: Sequence[Id | None], items: Sequence[Id], rows: list[Row]) -> Predictions:
    values = np.array([row["value"] for row in rows], np.float64)
    return Predictions(users, items, values, np.array([row["support"] for row in rows], np.intp))
