"""What is known so far of which column is which, and what is still open."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from graphcf.read import names
from graphcf.read.guess.candidates import candidates
from graphcf.read.guess.evidence import EMPTY, MOSTLY_EMPTY, Evidence
from graphcf.read.options import ROLES, ReadOptions
from graphcf.read.table import Table

LIST_WIDTH = 4  # user, item, rating and time
MOST_CHECKED = 20  # columns that are looked at only to see whether they matter


class Question(NamedTuple):
    """A role that only the user can settle."""

    role: str
    complaint: str  # follows the name of the file
    suggestion: int | None = None


@dataclass
class Layout:
    evidence: Evidence
    options: ReadOptions
    roles: dict[str, int] = field(default_factory=dict)  # the column of each
    by_position: list[str] = field(default_factory=list)  # the roles that no name proposed
    unused: dict[int, str] = field(default_factory=dict)  # with the objection, if there is one
    questions: list[Question] = field(default_factory=list)

    @property
    def table(self) -> Table:
        return self.evidence.table

    @property
    def is_positional(self) -> bool:
        """Whether a column's place may tell its role. In a wide table with names, it may not."""
        return self.table.header is None or self.table.width <= LIST_WIDTH

    @cached_property
    def candidates(self) -> dict[str, list[tuple[int, int]]]:
        words = self.options.get("words") or ()
        return {role: candidates(self.table, role, words) for role in ROLES}

    @cached_property
    def context(self) -> list[int]:
        return [self.table.find(name) for name in self.options.get("context") or ()]

    def is_open(self, role: str) -> bool:
        is_asked = any(question.role == role for question in self.questions)
        return role not in self.roles and self.options.get(role) is None and not is_asked

    def free(self) -> list[int]:
        """Return the columns that have no role yet, and could have one: a list never can."""
        taken = {*self.roles.values(), *self.context, *self._lists}
        return [at for at in range(self.table.width) if at not in taken]

    def proposed(self, *roles: str) -> set[int]:
        return {at for role in roles for _, at in self.candidates[role]}

    def tiers(self, role: str) -> list[list[int]]:
        """Group an open role's free candidates by rank, with the mostly empty ones last."""
        free = {*self.free(), self.roles.get("basket") if role == "time" else None}
        ranked = []
        for rank, at in self.candidates[role]:
            if at in free and self.is_open(role):
                if gaps := self._gaps(role, at):
                    self.unused[at] = gaps
                # An empty rating is refused later, and a sample does not show that all is empty.
                if gaps != EMPTY or role == "rating" or not self.table.is_sampled_whole:
                    ranked.append((gaps == EMPTY, gaps is not None, rank, at))
        return [[key[-1] for key in tier] for _, tier in groupby(sorted(ranked), lambda k: k[:-1])]

    def objection(self, role: str, at: int) -> str | None:
        objection = self.evidence.objection(role, at, self.roles)
        if objection and role not in ("title", "id"):
            self.unused[at] = objection
        return objection

    def is_named(self, at: int, pattern: str) -> bool:
        return names.is_named(self.table.names[at], pattern)

    def take_by_position(self, role: str, at: int) -> None:
        if self.is_open(role):
            self.roles[role] = at
            self.by_position.append(role)

    def ask(self, role: str, complaint: str, suggestion: int | None = None) -> None:
        self.questions.append(Question(role, complaint, suggestion))

    def ask_which(self, role: str, rivals: list[int]) -> None:
        choices = " or ".join(f"{at + 1} ({self.table.names[at]!r})" for at in rivals)
        self.ask(role, f"may have its {role}s in column {choices}", rivals[0])

    @cached_property
    def _lists(self) -> set[int]:
        return set(filter(self.evidence.is_list, range(self.table.width)))

    def _gaps(self, role: str, at: int) -> str | None:
        """Few events have a value or a status, and a guest's order has no user."""
        if not (filled := self.evidence.filled(at)):
            return EMPTY
        if role in ("rating", "amount", "status"):
            return None
        fullest = max(map(self.evidence.filled, self.proposed(role)))
        baskets = self.proposed("basket") if role == "user" else ()
        has_guests = any(self.evidence.filled(basket) >= fullest for basket in baskets)
        return MOSTLY_EMPTY if filled <= fullest / 2 and not has_guests else None
