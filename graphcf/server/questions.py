"""What a request may hold, and its limits. The options of a list come from `graphcf.options`."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    RootModel,
    create_model,
)
from pydantic import model_validator as validator
from starlette.datastructures import QueryParams

from graphcf.arguments import as_tuple
from graphcf.errors import InputError
from graphcf.options import ListOptions, RecommendOptions, RerankOptions, ScoreOptions, declared
from graphcf.types import Task

MOST_BYTES = 256 * 1024  # in a body
MOST_RESULTS = 200
MOST_REASONS = 50
MOST_HISTORY = 1_000
MOST_FILTERED = 10_000  # ids in `exclude` and in `among`, and the largest offset
MOST_TESTS, MOST_CHOICES = 10, 100  # attributes in `where`, and values for each
MOST_STEERED = 1_000  # entries of `boost` and of `pin`
MOST_NODES, MOST_EDGES = 10_000, 200_000  # of a whole graph
MOST_CHARACTERS = 300
LONGEST_DESCRIPTION = 10_000
COST_OF_BASKETS = 20  # of one item, in the unit of `Question.cost`
COST_OF_A_SCORE = 10
LARGEST_NUMBER = 1e12  # counts have no scale to bound them

Text = Annotated[str, Field(max_length=MOST_CHARACTERS)]
Name = Annotated[Text, Field(min_length=1)]
Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Count = Annotated[int, Field(ge=0, le=MOST_FILTERED)]
Number = Annotated[FiniteFloat, Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]
GivenId = Name | Whole
Ids = Annotated[list[GivenId], Field(max_length=MOST_FILTERED)]
Rating = Number | Name
Length = Annotated[int, Field(ge=0, le=MOST_RESULTS, description="The length of the list.")]
ReasonCount = Annotated[int, Field(ge=0, le=MOST_REASONS, description="How many reasons to give.")]
Context = Annotated[dict[Name, Text | bool | Whole | FiniteFloat], Field(max_length=MOST_TESTS)]
Items = Annotated[list[GivenId], Field(max_length=MOST_HISTORY)]
History = (
    Annotated[list[GivenId | tuple[GivenId, Rating]], Field(max_length=MOST_HISTORY)]
    | Annotated[dict[Name, Rating | None], Field(max_length=MOST_HISTORY)]
)
ChangeTime = Annotated[
    FiniteFloat | None,
    Field(description="When it happened. A retry with the same time overrides no later change."),
]
Description = Annotated[str, Field(max_length=LONGEST_DESCRIPTION)]
AttributeValue = Description | bool | Whole | FiniteFloat | list[Text] | None

# How a parameter that a URL may repeat becomes the value that a body would hold.
PARSERS: dict[str, Callable[[Sequence[str]], Any]] = {
    **dict.fromkeys(["history", "session", "items"], list),
    **{name: option.parse for name, option in declared(RecommendOptions).items() if option.parse},
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Question(Strict):
    model: Name | None = Field(None, description="Which of the served models.")

    @classmethod
    def from_url(cls, parameters: QueryParams) -> Self:
        given = {name: cls.parsed(name, parameters.getlist(name)) for name in parameters}
        return cls.model_validate(given, strict=False)

    @classmethod
    def parsed(cls, name: str, words: list[str]) -> Any:
        if name in PARSERS:
            return PARSERS[name](words)
        if len(words) > 1:
            raise InputError(f"{name:.50}: give it only once")
        return words[0]

    def given(self, *left_out: str) -> dict[str, Any]:
        """What the caller sent, as keywords for a model."""
        return {name: getattr(self, name) for name in self.model_fields_set - {"model", *left_out}}

    @property
    def cost(self) -> int:
        """About how many items and reasons an answer handles."""
        return 1


def _bounded(kind: Any, values: int = MOST_FILTERED, keys: int = MOST_TESTS) -> Any:
    """A JSON type, with a limit on each text, number, list and mapping in it."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return reduce(or_, (_bounded(part, values, keys) for part in parts))
    if origin in (list, dict):
        inner = tuple(_bounded(part, MOST_CHOICES, min(keys, MOST_CHOICES)) for part in parts)
        return Annotated[origin[inner], Field(max_length=values if origin is list else keys)]
    return {str: Text, int: Whole, float: FiniteFloat}.get(kind, kind)


def _taking(options: type[ScoreOptions]) -> Any:
    fields: dict[str, Any] = {}
    for name, option in declared(options).items():
        keys = MOST_STEERED if name in ("boost", "pin") else MOST_TESTS
        kind = Count if option.json_type is int else _bounded(option.json_type, keys=keys)
        fields[name] = (kind | None, Field(None, description=option.help))
    return create_model(options.__name__, __base__=Question, **fields)


ListBase: Any = _taking(ListOptions)
ScoreBase: Any = _taking(ScoreOptions)
RerankBase: Any = _taking(RerankOptions)
RecommendBase: Any = _taking(RecommendOptions)


class ListQuestion(ListBase, Question):  # type: ignore[misc]
    n: Length = 10
    user: GivenId | None = Field(None, description="Leave out what this user already has.")

    @property
    def cost(self) -> int:
        return self.n + (self.offset or 0)


class Asker(Question):
    user: GivenId | None = Field(None, description="Whom it is for. A stranger gets the fallback.")
    history: History | None = Field(
        None, description="Items, {item: rating} or such pairs. Beside a user it is their cart."
    )
    session: History | None = Field(None, description="Like a history, but oldest first.")

    @property
    def cost(self) -> int:
        return len(self.history or self.session or ())


class RecommendQuestion(RecommendBase, Asker):  # type: ignore[misc]
    n: Length = 10
    reasons: ReasonCount = 5

    @property
    def cost(self) -> int:
        listed = self.n + len(self.pin or ())
        return super().cost + listed * (1 + self.reasons) + (self.offset or 0)


class RerankQuestion(RerankBase, Asker):  # type: ignore[misc]
    items: Items = Field(description="Such as the results of a search, best first.")
    weight: FiniteFloat = Field(0, description="How much the given order counts, from 0 to 1.")
    reasons: ReasonCount = 0

    @property
    def cost(self) -> int:
        return super().cost + len(self.items) * (1 + self.reasons)


class ScoreQuestion(ScoreBase, Question):  # type: ignore[misc]
    pairs: Annotated[list[tuple[GivenId, GivenId]], Field(max_length=MOST_HISTORY)]
    strict: bool = Field(True, description="If false, an unknown user or item scores 0.")

    @property
    def cost(self) -> int:
        return COST_OF_A_SCORE * len(self.pairs)


class LinkQuestion(Question):
    source: GivenId
    target: GivenId


class LinksQuestion(Question):
    item: GivenId
    n: Annotated[int, Field(ge=0, le=MOST_REASONS, description="How many links.")] = 10

    @property
    def cost(self) -> int:
        return 2 * COST_OF_A_SCORE * self.n


class GraphQuestion(Question):
    k: Annotated[int, Field(ge=0, le=MOST_REASONS, description="The links of each node.")] = 20


class SimilarQuestion(ListQuestion):
    item: GivenId | None = None


class TogetherQuestion(ListQuestion):
    item: GivenId | Items = Field(
        validation_alias=AliasChoices("item", "items"), description="An item, or those of a cart."
    )

    @property
    def cost(self) -> int:
        return super().cost + COST_OF_BASKETS * len(as_tuple(self.item))

    @classmethod
    def parsed(cls, name: str, words: list[str]) -> Any:
        return words if name == "item" else super().parsed(name, words)


class PairQuestion(Question):
    user: GivenId | None = None
    item: GivenId
    history: History | None = Field(None, description="A visitor's items, or a user's cart.")
    context: Context | None = Field(None, description="Leave out the ratings of other contexts.")

    @property
    def cost(self) -> int:
        return 1 + len(self.history or ())


class WhyQuestion(RecommendBase, PairQuestion):  # type: ignore[misc]
    session: History | None = Field(None, description="Like a history, but oldest first.")
    task: Task = Field("ranking", description="The ranking score, or the predicted rating.")
    limit: ReasonCount = 10

    @property
    def cost(self) -> int:
        return super().cost + self.limit + len(self.session or ())


class UserQuestion(Question):
    user: GivenId


class ItemQuestion(Question):
    item: GivenId


class Search(Question):
    search: Text = ""
    n: Length = 10


class Pair(Question):
    user: GivenId
    item: GivenId


class Removal(Pair):
    time: ChangeTime = None


class NewRating(Pair):
    time: ChangeTime = None
    # A null is refused, since it is more often a form's empty field than a wish for five stars.
    rating: Rating = Field(
        default_factory=float, description="Without it, the top rating, or one more of a count."
    )
    context: Context = Field({}, description="The pair's ratings in other contexts stay.")

    def given(self, *left_out: str) -> dict[str, Any]:
        """As keywords for `rate`, which takes no time."""
        return super().given("time", *left_out)


class PastChange(Pair):
    time: FiniteFloat = Field(
        description="The header Graphcf-Change-Time of its reply, or an event's own time."
    )


class Forgetting(UserQuestion):
    everything: bool | None = Field(
        None, description="In Neo4j, whether your own nodes, such as orders, go too."
    )


class Merging(Question):
    user: GivenId = Field(description="The visitor.")
    into: GivenId = Field(description="Their account. It may be new.")


class NewEvent(Strict):
    user: GivenId
    item: GivenId
    event: Name | None = Field(None, description="Such as view, click, cart, purchase or return.")
    amount: Number | None = None
    rating: Rating | None = None
    time: FiniteFloat | Name | None = Field(None, description="ISO 8601, or seconds since 1970.")
    basket: GivenId | None = None
    id: GivenId | None = Field(None, description="An event that is sent twice counts once.")
    context: Context | None = None
    list_id: Name | None = Field(None, description="The list on which the user found the item.")


class NewEvents(RootModel[list[NewEvent]]):
    pass


class NewAttributes(RootModel[dict[Name, dict[Name, AttributeValue]]]):
    model_config = ConfigDict(strict=True)

    @validator(mode="before")
    @classmethod
    def _unwrapped(cls, body: Any) -> Any:
        """Take {"items": {id: attributes}} too, as /hide does. No attribute is a mapping."""
        match body:
            case {"items": dict(items), **others} if not others and any(
                isinstance(entry, dict) for entry in items.values()
            ):
                return items
        return body


class Hiding(Question):
    items: Ids
    hidden: bool = Field(True, description="False shows them again.")


class Ignoring(Question):
    items: Ids
    ignored: bool = Field(True, description="False lets them count again.")
