"""Two kinds of plot, as SVG to put inside a page. Series n has the style `.s{n}`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np

from graphcf.evaluation.accuracy import Interval
from graphcf.types import Floats

WIDTH, HEIGHT, MARGIN = 440, 250, 40
LINE = 34  # the height of one method in a plot of intervals
STYLES = 8


class Series(NamedTuple):
    number: int
    label: str

    def drawn(self, marks: str) -> str:
        style = f"s{self.number % STYLES}" + " dashed" * (self.number // STYLES % 2)
        return f'<g class="{style}"><title>{escape(self.label)}</title>{marks}</g>'


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    start: float
    end: float

    @classmethod
    def over(cls, low: float, high: float, start: float, end: float) -> "Axis":
        """With round ticks that take in `low` and `high`."""
        rough = (high - low or 1) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls([at * step for at in range(first, max(last, first + 1) + 1)], start, end)

    def __call__(self, value: float) -> float:
        ends = self.ticks[0], self.ticks[-1]
        return round(float(np.interp(value, ends, (self.start, self.end))), 1)


def intervals(spans: dict[Series, Interval], caption: str) -> str:
    low, high = min(map(min, spans.values())), max(map(max, spans.values()))
    x, bottom = Axis.over(low, high, MARGIN / 2, WIDTH - MARGIN / 2), LINE * len(spans) + 8
    marks = list(_grid(x, bottom))
    for place, (series, span) in enumerate(spans.items(), start=1):
        y, side = LINE * place - 4, "end" if x(span.value) > WIDTH / 2 else "start"
        edge = x(span.high if side == "end" else span.low)
        marks.append(_text(edge, y - 9, side, f"{series.label}  {span.value:.4f}", "name"))
        bar = f'<path d="M{x(span.low)} {y}H{x(span.high)}"/>'
        marks.append(series.drawn(f'{bar}<circle cx="{x(span.value)}" cy="{y}" r="3.5"/>'))
    return _figure(marks, bottom + 22, caption)


def lines(curves: dict[Series, Floats], caption: str, across: str) -> str:
    moves = np.flatnonzero(np.diff([curve[1] for curve in curves.values()]).any(axis=0))
    if len(moves):  # the plot ends where every curve has gone flat
        curves = {series: curve[:, : moves[-1] + 2] for series, curve in curves.items()}
    xs, ys = np.hstack(list(curves.values()))
    x = Axis.over(xs.min(), xs.max(), MARGIN, WIDTH - MARGIN / 2)
    y = Axis.over(ys.min(), ys.max(), HEIGHT - MARGIN, 8)
    marks = [*_grid(x, y.start), _text((x.start + x.end) / 2, HEIGHT - 4, "middle", across)]
    for tick in y.ticks:
        marks.append(f'<path class="grid" d="M{x.start} {y(tick)}H{x.end}"/>')
        marks.append(_text(x.start - 6, y(tick) + 4, "end", f"{tick:g}"))
    for series, curve in curves.items():
        points = " ".join(f"{x(right)},{y(up)}" for right, up in curve.T)
        marks.append(series.drawn(f'<polyline points="{points}"/>'))
    legend = "".join(
        f'<span><svg viewBox="0 0 22 10">{series.drawn(_SWATCH)}</svg>{escape(series.label)}</span>'
        for series in curves
    )
    return _figure(marks, HEIGHT, caption, f'<p class="legend">{legend}</p>')


_SWATCH = '<path d="M1 5H21"/>'


def _grid(x: Axis, bottom: float) -> Iterator[str]:
    for tick in x.ticks:
        yield f'<path class="grid" d="M{x(tick)} 8V{bottom}"/>'
        yield _text(x(tick), bottom + 16, "middle", f"{tick:g}")


def _text(x: float, y: float, anchor: str, text: str, style: str = "tick") -> str:
    return f'<text class="{style}" x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'


def _figure(marks: list[str], height: float, caption: str, legend: str = "") -> str:
    frame = f'viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{escape(caption)}"'
    picture = f"<svg {frame}>{''.join(marks)}</svg>"
    return f"<figure><figcaption>{escape(caption)}</figcaption>{picture}{legend}</figure>"
