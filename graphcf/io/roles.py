"""Which column is which: as given, else by its name, else by its place, if its values agree."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from graphcf.io import cells, names
from graphcf.io.candidates import candidates, is_descriptive
from graphcf.io.evidence import Evidence
from graphcf.io.options import ROLES, ReadOptions, is_none, spelled
from graphcf.io.report import Question, layout_sentence, refuse
from graphcf.io.table import Table

LIST_WIDTH = 4  # user, item, rating and time
_MOST_DOUBTS = 20


@dataclass
class Roles:
    """Works out the position of each role's column, or refuses with all that it cannot tell."""

    table: Table
    options: ReadOptions
    evidence: Evidence
    found: dict[str, int] = field(default_factory=dict)
    by_place: list[str] = field(default_factory=list)
    unused: dict[int, str] = field(default_factory=dict)  # with the objection, if there is one
    questions: list[Question] = field(default_factory=list)

    def assign(self) -> dict[str, int]:
        self._take_given()
        likeliest = (self._tiers(role)[:1] for role in ROLES if self._is_open(role))
        chosen = [at for tiers in likeliest for tier in tiers for at in tier]
        self.evidence.load([*self.found.values(), *self._context, *chosen, *self._unnamed()])
        self._take_side("user")
        self._take("basket")
        self._take_side("item")
        self._take_missing_sides()
        for role in ("event", "time", "amount", "rating", "title"):
            self._take(role)
        self._take_unnamed_values()
        if not self.found.keys().isdisjoint({"event", "time", "basket"}):
            self._take("id")
        self._take_clock()
        if self.questions:
            refuse(self.table, self.questions)
        return self.found

    def layout(self) -> str:
        """What was read from where, and what looks useful and was not."""
        taken = {*self.found.values(), *self._context}
        roles = ("rating", "amount", "time", "event")
        looks = [at for role in roles for _, at in self._candidates[role]]
        looks += [
            at for at, name in enumerate(self.table.names) if names.is_named(name, ".*status")
        ]
        unused = {at: self.unused.get(at, "") for at in sorted({*looks, *self.unused} - taken)}
        return self.table.layout or layout_sentence(self.table, self.found, self.by_place, unused)

    def _take_given(self) -> None:
        given = {role: self.options.get(role) for role in ROLES}
        self.found = {
            role: self.table.find(str(name))
            for role, name in given.items()
            if name is not None and not is_none(name)
        }
        apart = [role for role in self.found if role not in ("title", "basket")]
        if len({self.found[role] for role in apart}) < len(apart):
            self.table.fail(f"cannot use one column twice among {', '.join(self.found)}")

    def _take_side(self, role: str) -> None:
        """A usual name stands, unless the values object and another column is named as an id."""
        tiers = self._tiers(role) if self._is_open(role) else []
        if not tiers:
            return None
        first = tiers[0][0]
        rivals = [[at for at in tier if self._is_key(at)] for tier in tiers[1:]]
        if role == "item":
            rivals = tiers[1:] if "empty" in (self._objection(role, first) or "") else rivals
        if len(tiers[0]) > 1 or any(rivals):
            for tier in [tiers[0], *rivals]:
                if fitting := [at for at in tier if not self._objection(role, at)]:
                    return self._take_one(role, fitting)
        if role == "user" and cells.are_dates(self.table.cells(first)):
            return self._ask(role, f"{self.table.names[first]!r} holds dates")
        return self._take_one(role, tiers[0])

    def _take(self, role: str) -> None:
        for tier in self._tiers(role) if self._is_open(role) else []:
            if fitting := [at for at in tier if self._fits(role, at)]:
                return self._take_one(role, fitting if role == "rating" else fitting[:1])
        return None

    def _fits(self, role: str, at: int) -> bool:
        name = self.table.names[at]
        if names.is_named(name, names.SURE):
            return True
        if role == "amount" and self._has_own_values():
            return False
        if role == "rating" and "amount" in self.found and names.is_named(name, names.ANY_VALUE):
            return False
        if role == "id" and "rating" in self.found and "event" not in self.found:
            return names.rank("id", name) == 0 and not self._objection(role, at)
        return not self._objection(role, at)

    def _take_one(self, role: str, fitting: list[int]) -> None:
        """Two ids that always go together, such as a product's id and its SKU, are no rivals."""
        first, *others = fitting
        pairs = [pair for other in others for pair in ((first, other), (other, first))]
        if (role == "rating" and others) or not all(
            self.evidence.repeats(*p).agree(1) for p in pairs
        ):
            choices = " or ".join(f"{at + 1} ({self.table.names[at]})" for at in fitting)
            self.questions.append(
                Question(role, f"may have its {role}s in column {choices}", first)
            )
        else:
            self.found[role] = first

    def _take_missing_sides(self) -> None:
        missing = [role for role in ("user", "item") if self._is_open(role)]
        spare = self._spare()
        has_no_user = "user" in missing and ("item" not in missing or len(spare) < 2)
        if "basket" in self.found and (has_no_user or is_none(self.options.get("user"))):
            missing = [role for role in missing if role != "user"]
            self._take_baskets_as_users(spare if has_no_user and not missing else [])
        for role in missing:
            self._take_by_place(role, [at for at in spare if at not in self.found.values()])
            spare = spare if role in self.found else spare[1:]
        for role in ("user", "item"):
            if role not in self.found and is_none(self.options.get(role)):
                self._ask(role)

    def _take_baskets_as_users(self, spare: list[int]) -> None:
        basket, evidence = self.found["basket"], self.evidence
        spare = [at for at in spare[:_MOST_DOUBTS] if not is_descriptive(self.table, at)]
        evidence.load(spare)
        for at in spare:
            has_many = evidence.distinct(at) > max(1, evidence.distinct(basket) / 20)
            if has_many and evidence.repeats(basket, at).agree(1):
                why = f"{self.table.names[at]!r} may be it; with 'none', each basket is a user"
                return self._ask("user", why, at)
        self.found["user"] = basket
        return None

    def _take_by_place(self, role: str, spare: list[int]) -> None:
        header = self.table.header
        if not spare or (header and len(header) > LIST_WIDTH):
            return self._ask(role, suggestion=next(filter(self._is_key, spare), None))
        first, *others = spare
        objection = self._objection(role, first)
        is_last = header and self.found.keys() & {"user", "item"} and not self.by_place
        others = [at for at in others if is_last and not self._objection(role, at)]
        suggestion = others[0] if others else None
        others = [at for at in others if self._is_key(at) or not _are_small(self.table.cells(at))]
        if objection and len(others) != 1:
            return self._ask(role, f"{self.table.names[first]!r} {objection}", suggestion)
        if not objection and any(map(self._is_key, others)):
            return self._ask(role, suggestion=first)
        self.found[role] = others[0] if objection else first
        self.by_place.append(role)
        return None

    def _take_unnamed_values(self) -> None:
        """In a narrow table, times are told by their looks, and the third column is the rating."""
        table = self.table
        if table.header is None or len(table.header) <= LIST_WIDTH:
            if self.questions:  # any of the free columns may be the one that is missing
                return
            for at in self._free():
                sample = table.cells(at)
                if not cells.filled(sample) or is_descriptive(table, at) or self._is_key(at):
                    continue
                is_fourth = not table.header and at == 3 == len(table.names) - 1
                is_after_rating = is_fourth and self.found.get("rating", 2) == 2
                if cells.are_times(sample) or (
                    is_after_rating and "event" not in self.found and cells.are_figures(sample)
                ):
                    self._place("time", at)
                elif self._lacks_values() and at == (3 if self.found.get("event") == 2 else 2):
                    self._take_third(at)
        if self._lacks_values() and "event" not in self.found:
            self._ask_about_figures()

    def _take_third(self, at: int) -> None:
        is_needed = not self.table.header and "event" not in self.found
        if self._may_be_ratings(at):
            objection = self._objection("rating", at)
        else:
            objection = f"holds text, and ratings in words need {spelled('scale')}"
        if not objection:
            self._place("rating", at)
        elif is_needed:
            why = f"may have no ratings, as {self.table.names[at]!r} {objection}"
            self.questions.append(Question("rating", why))

    def _ask_about_figures(self) -> None:
        suggested = {question.suggestion for question in self.questions}
        doubts = [at for at in self._free() if at not in suggested and self._may_be_ratings(at)]
        doubts = doubts[:_MOST_DOUBTS]
        if "basket" in self.found:  # on an order line, these are flags and money
            self.unused |= {at: "" for at in doubts if not _may_be_quantity(self.table.cells(at))}
        doubts = [at for at in doubts if at not in self.unused]
        self.evidence.load(doubts)
        for at in doubts:
            if not self._objection("rating", at):
                why = f"may have ratings in column {self.table.names[at]!r}"
                return self.questions.append(Question("rating", why, at))
        return None

    def _take_clock(self) -> None:
        """The time of day, beside the date."""
        if "time" in self.found:
            for at in self._free():
                is_time = names.rank("time", self.table.names[at], loosely=False) is not None
                if is_time and cells.are_clock_times(self.table.cells(at)):
                    self.found.setdefault("clock", at)

    def _place(self, role: str, at: int) -> None:
        if self._is_open(role):
            self.found[role] = at
            self.by_place.append(role)

    def _ask(self, role: str, why: str = "", suggestion: int | None = None) -> None:
        complaint = f"has no {role} column" + (f" ({why})" if why else "")
        self.questions.append(Question(role, complaint, suggestion))

    def _objection(self, role: str, at: int) -> str | None:
        objection = self.evidence.objection(role, at, self.found)
        if objection and role not in ("title", "id"):
            self.unused[at] = objection
        return objection

    def _is_open(self, role: str) -> bool:
        if role == "amount" and self.options.get("rating") is not None:
            # The column that was given as the rating is the only value, unless it holds ratings.
            given = self.table.names[self.found["rating"]] if "rating" in self.found else ""
            if names.rank("rating", given) is None:
                return False
        is_asked = any(question.role == role for question in self.questions)
        return role not in self.found and self.options.get(role) is None and not is_asked

    def _lacks_values(self) -> bool:
        return self._is_open("rating") and "amount" not in self.found

    def _has_own_values(self) -> bool:
        surest = [self.table.names[at] for tier in self._tiers("rating")[:1] for at in tier]
        return any(not names.is_named(name, names.ANY_VALUE) for name in surest)

    def _is_key(self, at: int) -> bool:
        return names.is_named(self.table.names[at], f"{names.ANY_KEY}|.*(sku|email)")

    def _may_be_ratings(self, at: int) -> bool:
        sample = self.table.cells(at)
        if is_descriptive(self.table, at) or self._is_key(at) or cells.are_times(sample):
            return False
        is_other = any(names.usual(role, [self.table.names[at]]) for role in ("time", "amount"))
        if is_other or cells.are_clock_times(sample):
            return False
        return cells.are_figures(sample, self.options.get("words") or ())

    def _free(self) -> list[int]:
        taken = {*self.found.values(), *self._context}
        return [at for at in range(len(self.table.names)) if at not in taken]

    def _spare(self) -> list[int]:
        """The free columns that nothing proposes for another role, and that may hold ids."""
        roles = ("rating", "time", "amount", "basket")
        named = {at for role in roles for _, at in self._candidates[role]}
        header = self.table.header
        return [
            at
            for at in self._free()
            if at not in named
            and (not header or header[at])
            and not (header and self._has_types(at))
            and not cells.are_clock_times(self.table.cells(at))
        ]

    def _has_types(self, at: int) -> bool:
        return cells.are_event_types(self.table.cells(at))

    def _unnamed(self) -> range:
        """The columns that will be taken by place, so that one pass reads them too."""
        is_named = all(self._candidates[role] or role in self.found for role in ("user", "item"))
        width = len(self.table.names)
        return range(0 if is_named or (self.table.header and width > LIST_WIDTH) else min(width, 4))

    def _tiers(self, role: str) -> list[list[int]]:
        """The free candidates, those of one rank together. An order number may also be the time."""
        free = {*self._free(), *([self.found.get("basket")] if role == "time" else [])}
        ranked = [pair for pair in self._candidates[role] if pair[1] in free]
        return [[at for _, at in tier] for _, tier in groupby(ranked, lambda pair: pair[0])]

    @cached_property
    def _candidates(self) -> dict[str, list[tuple[int, int]]]:
        words = self.options.get("words") or ()
        return {role: candidates(self.table, role, words) for role in ROLES}

    @cached_property
    def _context(self) -> list[int]:
        return [self.table.find(name) for name in self.options.get("context") or ()]


def _are_small(sample: list[str]) -> bool:
    """Whether numbers are as small as ratings are."""
    return all(re.fullmatch(r"-?(\d|10)([.,]\d*)?", cell) for cell in cells.filled(sample))


def _may_be_quantity(sample: list[str]) -> bool:
    numbers = set(filter(cells.is_number, sample))
    return not cells.have_fractions(sample) and not numbers <= {"0", "1"}
