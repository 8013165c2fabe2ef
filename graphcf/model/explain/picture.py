"""An explanation as a graph, in SVG that needs no script, style sheet or font.

You stand on the left and the item on the right. Between them each term of the score has a row,
and a line as thick as its contribution. Other users stay anonymous.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from graphcf.graph import Feedback
from graphcf.model.explain.attribution import Path, Reason
from graphcf.model.explain.sentences import path_in_words
from graphcf.model.explain.svg import NOT_IN_XML, box, curve, tag, text, wrapped

if TYPE_CHECKING:
    from graphcf.model.results import Explanation, Recommendation

MOST_REASONS = 6
MOST_STOPS = 3  # drawn on one line
MOST_LISTED = 25

# Text takes the colour of the page around it, and these two read on light and on dark.
FOR, AGAINST, INK = "#14917f", "#d9622b", "currentColor"

# A notebook would typeset whatever stands between the dollar signs of two titles.
_PLAIN_DIV = '<div class="tex2jax_ignore mathjax_ignore">'

ROW, CARD_LEFT, CARD_WIDTH, CARD_HEIGHT = 66, 96, 236, 58
STOP_WIDTH = {"user": 36, "other": 128}
LABEL_WIDTH, BEND, TARGET_WIDTH, TARGET_HEIGHT = 88, 88, 180, 104


class Stop(NamedTuple):
    """A node that a longer path passes after its reason. A person has no name."""

    name: str | None

    @property
    def width(self) -> int:
        return STOP_WIDTH["user" if self.name is None else "other"]


class Term(NamedTuple):
    name: str
    detail: str
    contribution: float
    personal: bool = False  # so a line leads to it from you
    paths: str = ""  # in words; only a single reason has any
    stops: Sequence[Stop] = ()


def picture(result: Explanation | Recommendation) -> str:
    """The `<svg>` of an explanation, or of one entry of a list."""
    terms = _terms(result)
    height = max(ROW * len(terms), TARGET_HEIGHT) + 8
    middle = height / 2
    lanes = max(sum(stop.width for stop in term.stops) for term in terms)
    bend = CARD_LEFT + CARD_WIDTH + LABEL_WIDTH + lanes
    width = bend + BEND + TARGET_WIDTH + 2
    largest = max(abs(term.contribution) for term in [t for t in terms if t.paths] or terms) or 1
    rows = [
        _row(term, middle + ROW * (at - (len(terms) - 1) / 2), middle, bend, largest)
        for at, term in enumerate(terms)
    ]
    you = tag("circle", cx=25, cy=middle, r=23, fill=INK, fill_opacity=0.1)
    you += text(["You"], 25, middle, text_anchor="middle", font_weight=600)
    return tag(
        "svg",
        "".join([*rows, you, _target(result, bend + BEND, middle, largest)]),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        style="max-width: 100%; height: auto",
        role="img",
        aria_label=str(result),
        font_family="system-ui, sans-serif",
        font_size=13,
        fill=INK,
    ).translate(NOT_IN_XML)


def figure_html(result: Explanation | Recommendation) -> str:
    return f"{_PLAIN_DIV}<p>{escape(str(result))}</p>{picture(result)}</div>"


def page_html(result: Explanation) -> str:
    """A whole document, in ASCII so that it survives any terminal or redirection."""
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="color-scheme" content="light dark">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(_name(result))}</title>"
        '<body style="font: 17px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; '
        f'padding: 0 1rem">{figure_html(result)}</body></html>'
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def list_html(results: Sequence[Recommendation]) -> str:
    """A numbered list whose entries unfold into their pictures."""
    entries = [
        f"<li><details{' open' * (at == 0)}><summary><b>{escape(_name(one))}</b> "
        f"{escape(one.sentence)}</summary>{picture(one)}</details></li>"
        for at, one in enumerate(results[:MOST_LISTED])
    ]
    more = f"<p>and {len(results) - MOST_LISTED:,} more</p>" * (len(results) > MOST_LISTED)
    return f"{_PLAIN_DIV}<ol>{''.join(entries)}</ol>{more}</div>" if entries else "Nothing to list."


def _name(result: Explanation | Recommendation) -> str:
    return result.title or str(result.item)


def _terms(result: Explanation | Recommendation) -> list[Term]:
    """The rows, which add up to the score. The largest reasons are drawn, whatever their sign."""
    reasons = result.reasons if hasattr(result, "reasons") else result.because
    by_size = sorted(reasons, key=lambda reason: -abs(reason.contribution))
    drawn, others = by_size[:MOST_REASONS], by_size[MOST_REASONS:]
    terms = [
        _reason_term(reason, _name(result), result.feedback)
        for reason in sorted(drawn, key=lambda reason: -reason.contribution)
    ]
    if rest := result.remainder + sum(reason.contribution for reason in others):
        counted = "" if result.remainder else f"{len(others):,} more, added up"
        terms.append(Term("Other reasons", counted or "added up", rest, personal=True))
    if result.baseline:
        is_rating = getattr(result, "task", None) == "rating"
        why = "from averages" if is_rating else "from popularity"
        terms.insert(0, Term("Starting point", why, result.baseline))
    if adjustment := getattr(result, "adjustment", 0):
        terms.append(Term("Clipped", "to stay on the scale", adjustment))
    return terms or [Term("No path", "nothing you rated leads here", 0)]


def _reason_term(reason: Reason, target: str, feedback: Feedback) -> Term:
    side, label = reason.node
    name = "Someone like you" if side == "user" else reason.title or str(label)
    details = []
    if reason.rating is not None:
        verb, shown = feedback.verb(reason.rating), feedback.show(reason.rating)
        details.append(f"{'you ' * (side != 'user')}{verb} it" + f" ({shown})" * bool(shown))
    paths = sorted(reason.paths, key=lambda path: -abs(path.contribution))
    if support := next((step.support for p in paths for step in p.steps if step.support), None):
        details.append(f"{support:,} in common")
    elif len(paths) > 1:
        details.append(f"{len(paths):,} paths")
    in_words = "\n".join([name, *(path_in_words(p, reason, target, feedback) for p in paths[:3])])
    stops = _stops(paths[0]) if paths else []
    return Term(name, " · ".join(details), reason.contribution, True, in_words, stops)


def _stops(path: Path) -> list[Stop]:
    stops = [
        Stop(step.title or {"user": None, "taste": "taste profile"}.get(side, str(label)))
        for (side, label), step in zip(path.nodes[2:-1], path.steps[1:], strict=False)
    ]
    if len(stops) > MOST_STOPS:
        stops[1:-1] = [Stop(f"{len(stops) - 2} more steps")]
    return stops


def _row(term: Term, y: float, middle: float, bend: float, largest: float) -> str:
    """you → card → stops → target"""
    if term.paths:
        colour, dashes = AGAINST if term.contribution < 0 else FOR, None
        line_width = 1.5 + 8 * abs(term.contribution) / largest
    else:  # a sum, which would dwarf the reasons if it were drawn to their scale
        colour, dashes, line_width = "gray", "2 3", 1.5
    line = {"fill": "none", "stroke": colour, "stroke_opacity": 0.6}
    parts = [tag("title", escape(term.paths or term.name))]
    if term.personal:
        way = f"M48 {middle:g}{curve(48, middle, CARD_LEFT, y)}"
        parts.append(tag("path", d=way, fill="none", stroke=INK, stroke_opacity=0.3))
    parts.append(_card(term, y))

    x = CARD_LEFT + CARD_WIDTH
    way = f"M{x} {y:g}"
    for stop in term.stops:
        way += f"H{x + 12}M{x + stop.width} {y:g}"
        parts.append(_stop(stop, x + 12, y))
        x += stop.width
    arrival = middle + (y - middle) * min(0.16, 0.35 * TARGET_HEIGHT / middle)
    way += f"H{bend:g}{curve(bend, y, bend + BEND, arrival)}"
    parts.append(tag("path", d=way, stroke_width=line_width, stroke_dasharray=dashes, **line))
    amount = [_number(term.contribution, largest, "+")]
    place = (bend - LABEL_WIDTH / 2, y - line_width / 2 - 9)
    parts.append(text(amount, *place, text_anchor="middle", fill=colour, font_weight=600))
    return tag("g", "".join(parts))


def _card(term: Term, y: float) -> str:
    x, room = CARD_LEFT + 12, CARD_WIDTH - 20
    lines = wrapped(term.name, room, 13, 2)
    name = text(lines, x, y - 8 * bool(term.detail), font_weight=600 if term.paths else None)
    detail = wrapped(term.detail, room, 9.5, 1)  # 11 high, but not bold
    below = text(detail, x, y + 1 + 8 * len(lines), font_size=11, opacity=0.7)
    tint = 0.05 if term.paths else 0
    return box(CARD_LEFT, y, CARD_WIDTH, CARD_HEIGHT, INK, tint, 0.18) + name + below


def _stop(stop: Stop, x: float, y: float) -> str:
    width = stop.width - 12
    outline = box(x, y, width, 24, INK, 0.06, 0.18, radius=12)
    if stop.name is None:
        bust = f"M{x + 6:g} {y + 6:g}a6 5.5 0 0 1 12 0zm6-6.5a3 3 0 1 1 .01 0z"
        return outline + tag("path", d=bust, opacity=0.6)
    name = wrapped(stop.name, width - 10, 9.5, 1)
    return outline + text(name, x + width / 2, y, text_anchor="middle", font_size=11)


def _target(result: Explanation | Recommendation, x: float, y: float, largest: float) -> str:
    level, feedback = getattr(result, "level", None), result.feedback
    if level is not None:
        explained_score = f"{feedback.show(level) or f'{level:g}'}, {result.score:.0%} of the vote"
    elif getattr(result, "task", None) == "rating":
        explained_score = (
            f"predicted {feedback.show(result.score) or _number(result.score, largest)}"
        )
    elif getattr(result, "fallback", False):
        explained_score = "a popular choice"
    else:
        explained_score = f"score {_number(result.score, largest)}"
    lines, centre = wrapped(_name(result), TARGET_WIDTH - 20, 14, 4), x + TARGET_WIDTH / 2
    colour = AGAINST if result.score < 0 else FOR
    parts = [
        tag("title", escape(_name(result))),
        box(x, y, TARGET_WIDTH, TARGET_HEIGHT, colour, 0.12, 1),
        text(lines, centre, y - 10, font_size=14, font_weight=600),
        text([explained_score], centre, y + 3 + 8 * len(lines), font_size=12, opacity=0.8),
    ]
    return tag("g", "".join(parts), text_anchor="middle")


def _number(value: float, largest: float, sign: str = "") -> str:
    """All of a picture's numbers have the decimals that give the largest reason three digits."""
    decimals = max(2 - math.floor(math.log10(largest)), 0)
    form = f",.{decimals}f" if decimals <= 6 else ".1e"
    return f"{value:{sign}{form}}".replace("-", "−")
