"""An explanation as SVG that needs no script, style sheet or font, and fits a phone.

You stand at the top and the item at the bottom. Between them each term of the score has a card,
from which a band flows to the item, as wide as the term is large.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import jinja2

from graphcf.model.explain.breakdown import Breakdown
from graphcf.model.explain.formula import worked
from graphcf.model.explain.sentences import (
    explanation_sentence,
    predicted,
    recommendation_sentence,
    trend_of,
)
from graphcf.model.explain.templating import templates_of
from graphcf.model.explain.terms import Term, percent, terms, whole_of
from graphcf.model.explain.wording import WORDING
from graphcf.model.explain.wrapping import wrapped

MOST_REASONS = 6
MOST_LISTED = 25

# Text takes the colour of the page around it, and these two read on light and on dark.
FOR, AGAINST = "#14917f", "#d9622b"

TOP, LINE, PADDING, GAP = 44, 17, 8, 8
NAME_ROOM, DETAIL_ROOM, TARGET_ROOM = 206, 262, 320
BANDS_END, BANDS_WIDTH, BAND_GAP, THINNEST = 378, 40, 1.5, 1

NOT_IN_XML = dict.fromkeys([*range(10), *range(11, 32), 0xFFFE, 0xFFFF], " ")


@dataclass
class Card:
    """A term, laid out. Its band runs down at `band_x`."""

    term: Term
    label: str
    name: list[str]
    details: list[str]
    top: float = 0
    band_x: float = 0
    band_width: float = 0

    @property
    def height(self) -> float:
        return max(LINE * (len(self.name) + len(self.details)) + 2 * PADDING, self.band_width + 4)

    @property
    def middle(self) -> float:
        return self.top + self.height / 2

    @property
    def colour(self) -> str:
        return AGAINST if self.term.contribution < 0 else FOR


def picture(why: Breakdown) -> str:
    """The `<svg>` of an explanation, or of one entry of a list."""
    cards = _cards(why.limited(MOST_REASONS))
    target = wrapped(why.name, TARGET_ROOM, 15, 3)
    svg = _template("picture.svg").render(
        cards=cards,
        target=target,
        target_top=cards[-1].top + cards[-1].height + 28,
        target_colour=AGAINST if why.score < 0 else FOR,
        name=why.name,
        outcome=_outcome(why),
        caption=WORDING[_unit(why)],
        sentence=explanation_sentence(why, WORDING),
        line=LINE,
        padding=PADDING,
    )
    return svg.translate(NOT_IN_XML)


def figure_html(why: Breakdown) -> str:
    return _template("figure.html").render(why=why)


def page_html(why: Breakdown) -> str:
    """A whole document, in ASCII so that it survives any terminal or redirection."""
    page = _template("page.html").render(why=why)
    return page.encode("ascii", "xmlcharrefreplace").decode()


def list_html(results: Sequence[Breakdown]) -> str:
    """A numbered list whose entries unfold into their pictures."""
    shown = results[:MOST_LISTED]
    return _template("list.html").render(results=shown, more=len(results) - len(shown))


@cache
def _template(name: str) -> jinja2.Template:
    environment = templates_of("graphcf.model.explain")
    environment.filters |= {
        "picture": picture,
        "formula": worked,
        "sentence": partial(explanation_sentence, words=WORDING),
        "sentence_in_list": partial(recommendation_sentence, words=WORDING),
    }
    return environment.get_template(name, globals={"words": WORDING})


def _unit(why: Breakdown) -> str:
    if why.task == "rating":
        return "change" if why.level is None else "share of the vote"
    return "share of the score" if why.score >= 0 else "share of the evidence"


def _cards(why: Breakdown) -> list[Card]:
    parts = terms(why, WORDING) or [Term(WORDING["No path"], 0, personal=False)]
    is_change = _unit(why) == "change"
    # A prediction's starting point would dwarf the changes to it, so it has no band.
    start = parts[0] if is_change and why.baseline else None
    moves = sum(abs(term.contribution) for term in parts if term is not start)
    whole = whole_of(why, parts) if why.level is None else 1

    cards, top, band_edge = [], float(TOP), float(BANDS_END)
    for term in parts:
        if is_change:
            label = f"{term.contribution:{'' if term is start else '+'},.2f}".replace("-", "−")
        else:
            label = percent(term.contribution / whole) if term.contribution else ""
        details = [line for detail in term.details for line in wrapped(detail, DETAIL_ROOM, 11, 2)]
        card = Card(term, label, wrapped(term.name, NAME_ROOM, 13.5, 2), details, top)
        if term.contribution and term is not start:
            card.band_width = max(BANDS_WIDTH * abs(term.contribution) / moves, THINNEST)
            card.band_x = band_edge - card.band_width / 2
            band_edge -= card.band_width + BAND_GAP
        cards.append(card)
        top += card.height + GAP
    return cards


def _outcome(why: Breakdown) -> str:
    if why.task == "rating":
        return WORDING["prediction"].format(value=predicted(why, WORDING))
    decimals = max(2 - math.floor(math.log10(abs(why.score))), 0) if why.score else 0
    digits = f"{why.score:,.{decimals}f}" if decimals <= 12 else f"{why.score:.2e}"
    score = WORDING["score"].format(value=digits.replace("-", "−"))
    trend = "" if why.baseline else trend_of(why, WORDING)  # else it stands on the baseline's card
    return f"{score}; {trend}" if trend else score
