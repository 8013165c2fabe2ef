"""What a request may hold, with its limits, and what a reply holds."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat
from typing_extensions import TypedDict

from graphcf.graph.feedback import Kind
from graphcf.model.explain.attribution import Reason
from graphcf.model.results import Weighing
from graphcf.types import Id, Task

MOST_BYTES = 256 * 1024  # in a body
MOST_RESULTS = 200
MOST_REASONS = 50
MOST_HISTORY = 1_000
MOST_FILTERED = 10_000  # ids in `exclude`, and in `among`
MOST_TESTS, MOST_CHOICES = 10, 100  # attributes in `where`, and values for each
MOST_CHARACTERS = 300
LARGEST_RATING = 1e12  # counts have no scale to bound them

Text = Annotated[str, Field(max_length=MOST_CHARACTERS)]
Name = Annotated[Text, Field(min_length=1)]
GivenId = Name | Annotated[int, Field(ge=-(2**63), lt=2**63)]
Ids = Annotated[list[GivenId], Field(max_length=MOST_FILTERED)]
Rating = Annotated[FiniteFloat, Field(ge=-LARGEST_RATING, le=LARGEST_RATING)] | Name
Length = Annotated[int, Field(ge=0, le=MOST_RESULTS)]
ReasonCount = Annotated[int, Field(ge=0, le=MOST_REASONS)]
Value = Text | bool | int | FiniteFloat


class Range(TypedDict, total=False):
    min: FiniteFloat
    max: FiniteFloat


class Query(BaseModel):
    """From a URL, where numbers come as text."""

    model_config = ConfigDict(extra="forbid")


class Body(Query):
    model_config = ConfigDict(strict=True)


class Asker(Body):
    user: GivenId | None = None
    history: (
        Annotated[list[GivenId], Field(max_length=MOST_HISTORY)]
        | Annotated[dict[Name, Rating | None], Field(max_length=MOST_HISTORY)]
        | None
    ) = Field(None, description="In place of a user: a basket of items, or {item: rating}.")
    context: dict[Name, Value] = Field(
        {}, max_length=MOST_TESTS, description="Leave out the ratings of other contexts."
    )


class ListOptions(BaseModel):
    n: Length = 10
    reasons: ReasonCount = 5


class ListQuery(Query, ListOptions):
    user: Name


class Weighed(Body):
    utility: Name | None = Field(None, description="Multiply a score by this attribute.")
    near: Annotated[list[FiniteFloat], Field(min_length=2, max_length=2)] | None = Field(
        None, description="A latitude and a longitude."
    )
    decay: FiniteFloat | None = Field(None, description="The km from there that halve a score.")


class ListQuestion(ListOptions, Weighed, Asker):
    radius: FiniteFloat | None = Field(None, description="Only items within so many km of `near`.")
    exclude: Ids = Field([], description="Never these items.")
    among: Ids | None = Field(None, description="Only these items.")
    repeats: bool = Field(False, description="Also list what the user already has.")
    fill: bool = Field(True, description="Complete a short list with popular items.")
    where: dict[Name, Value | Annotated[list[Value], Field(max_length=MOST_CHOICES)] | Range] = (
        Field({}, max_length=MOST_TESTS, description="Only items with these attributes.")
    )


class PairQuery(Query):
    user: Name
    item: Name


class PairQuestion(Asker):
    item: GivenId


class WhyOptions(BaseModel):
    task: Task = "ranking"
    limit: ReasonCount = 10


class WhyQuery(PairQuery, WhyOptions):
    pass


class WhyQuestion(WhyOptions, Weighed, PairQuestion):
    pass


class PictureQuestion(PairQuestion):
    task: Task = "ranking"


class Pair(Body):
    user: GivenId
    item: GivenId


class NewRating(Pair):
    rating: Rating | None = Field(None, description="By default the top one, or a count of 1.")
    context: dict[Name, Value] = Field(
        {}, max_length=MOST_TESTS, description="The pair's ratings in other contexts stay."
    )


class Listed(BaseModel):
    """`baseline`, the contributions of `because` and `remainder` add up to `score`."""

    item: Id
    title: str | None
    score: float
    fallback: bool
    sentence: str
    because: list[Reason]
    baseline: float
    remainder: float
    weighing: Weighing | None


class Answer(BaseModel):
    skipped: list[Id] = Field(description="The items of the history that the model lacks.")


class ListAnswer(Answer):
    items: list[Listed]


class PredictionAnswer(Answer):
    user: Id | None
    item: Id
    value: float
    support: int
    fallback: bool


class WhyAnswer(Answer):
    """`baseline`, the contributions of `reasons`, `remainder` and `adjustment` make `score`."""

    user: Id | None
    item: Id
    title: str | None
    task: Task
    score: float
    sentence: str
    reasons: list[Reason]
    baseline: float
    remainder: float
    adjustment: float
    level: float | None
    weighing: Weighing | None


class Stored(BaseModel):
    user: Id
    item: Id
    rating: float | None


class Description(BaseModel):
    method: str
    parameters: dict[str, Any]
    kind: Kind
    scale: list[float] | None
    words: list[str]
    takes_history: bool
    predicts: bool
    takes_ratings: bool
    shows_users: bool


class Problem(BaseModel):
    detail: str
