"""What is known so far of which column is which, and what is still open."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from graphcf.read import names
from graphcf.read.candidates import candidates
from graphcf.read.evidence import Evidence
from graphcf.read.options import ROLES, ReadOptions
from graphcf.read.report import Question, layout_sentence
from graphcf.read.table import Table

LIST_WIDTH = 4  # user, item, rating and time
MOST_DOUBTS = 20  # columns that are read only to see whether they matter


@dataclass
class Layout:
    evidence: Evidence
    options: ReadOptions
    roles: dict[str, int] = field(default_factory=dict)  # each one's column
    by_place: list[str] = field(default_factory=list)  # the roles that no name proposed
    unused: dict[int, str] = field(default_factory=dict)  # with the objection, if there is one
    questions: list[Question] = field(default_factory=list)

    @property
    def table(self) -> Table:
        return self.evidence.table

    @property
    def goes_by_place(self) -> bool:
        """Whether a column's place may tell its role. In a wide table with names, it may not."""
        return self.table.header is None or len(self.table.header) <= LIST_WIDTH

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
        taken = {*self.roles.values(), *self.context}
        return [at for at in range(len(self.table.names)) if at not in taken]

    def proposed(self, *roles: str) -> set[int]:
        return {at for role in roles for _, at in self.candidates[role]}

    def tiers(self, role: str) -> list[list[int]]:
        """An open role's free candidates, by rank. An order's number may also be its time."""
        free = {*self.free(), self.roles.get("basket") if role == "time" else None}
        ranked = [pair for pair in self.candidates[role] if pair[1] in free and self.is_open(role)]
        return [[at for _, at in tier] for _, tier in groupby(ranked, lambda pair: pair[0])]

    def objection(self, role: str, at: int) -> str | None:
        objection = self.evidence.objection(role, at, self.roles)
        if objection and role not in ("title", "id"):
            self.unused[at] = objection
        return objection

    def is_named(self, at: int, pattern: str) -> bool:
        return names.is_named(self.table.names[at], pattern)

    def take_by_place(self, role: str, at: int) -> None:
        if self.is_open(role):
            self.roles[role] = at
            self.by_place.append(role)

    def ask(self, role: str, complaint: str, suggestion: int | None = None) -> None:
        self.questions.append(Question(role, complaint, suggestion))

    def ask_which(self, role: str, rivals: list[int]) -> None:
        choices = " or ".join(f"{at + 1} ({self.table.names[at]!r})" for at in rivals)
        self.ask(role, f"may have its {role}s in column {choices}", rivals[0])

    def sentence(self) -> str:
        """What was read from where, and what looks useful and was not."""
        useful = self.proposed("rating", "amount", "time", "event") | self.unused.keys()
        unused = {
            at: self.unused.get(at, "")
            for at in self.free()
            if at in useful
            or self.is_named(at, ".*status")
            or (self.goes_by_place and any(self.table.cells(at)))
        }
        return self.table.layout or layout_sentence(self.table, self.roles, self.by_place, unused)
