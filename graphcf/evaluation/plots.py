"""The report's plots, as SVG to put inside a page. Their text takes the page's colour."""

import io
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from graphcf.evaluation.accuracy import Interval
from graphcf.types import Floats

COLOURS = ["#1f7fc4", "#d55e00", "#009e73", "#cc79a7", "#e6a800", "#7e6bd9", "#56c4e9", "#8a8a8a"]
INK = "#010203"  # stands for currentColor, which Matplotlib does not know
WIDTH = 4.2  # inches, so that text is still legible on a phone
LONGEST_LABEL = 40
STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10.5,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": "#88888844",
    "ytick.left": False,
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK
    ),
}


class Series(NamedTuple):
    number: int
    label: str

    @property
    def colour(self) -> str:
        return COLOURS[self.number % len(COLOURS)]

    @property
    def short(self) -> str:
        label = "".join(filter(str.isprintable, self.label))
        return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"


def differences(gaps: Mapping[Series, Interval], across: str) -> str:
    """Each paired difference with its interval, beside a line at zero."""
    with matplotlib.rc_context(STYLE):
        figure, axes = _figure(height=0.9 + 0.5 * len(gaps))
        axes.axvline(0, color=INK, linewidth=1)
        for place, (series, gap) in enumerate(gaps.items()):
            axes.plot([gap.low, gap.high], [-place, -place], color=series.colour, linewidth=3)
            axes.plot(gap.value, -place, "o", color=series.colour, markersize=8)
            label = f"{series.short}: {gap.value:+.4f}".replace(": -", ": −")
            axes.text(0.07, 0.22 - place, label, transform=axes.get_yaxis_transform())
        axes.set(yticks=[], ylim=(0.6 - len(gaps), 0.7), xlabel=across)
        return _svg(figure, across)


def lines(curves: Mapping[Series, Floats], across: str, up: str) -> str:
    """Each curve is two rows, x and y."""
    moves = np.flatnonzero(np.diff([curve[1] for curve in curves.values()]).any(axis=0))
    end = moves[-1] + 2 if len(moves) else None  # from there on every curve is flat
    with matplotlib.rc_context(STYLE):
        figure, axes = _figure(height=2.9 + 0.22 * len(curves))
        drawn = []
        for series, (x, y) in curves.items():
            style = "--" if series.number // len(COLOURS) % 2 else "-"
            drawn += axes.plot(x[:end], y[:end], style, color=series.colour)
        if across.startswith("share"):
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        if up.startswith("share"):
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set(xlabel=across, ylabel=up)
        labels = [series.short for series in curves]
        figure.legend(drawn, labels, loc="outside lower left", frameon=False)
        return _svg(figure, across)


def _figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    axes = figure.add_subplot()
    axes.xaxis.set_major_locator(MaxNLocator(5))
    return figure, axes


def _svg(figure: Figure, name: str) -> str:
    """`name` keeps the ids of one plot apart from those of the others, and the same in each run."""
    text = io.StringIO()
    unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with matplotlib.rc_context({"svg.hashsalt": name}):
        figure.savefig(text, format="svg", transparent=True, metadata=unsigned)
    svg = re.sub(r"<style.*?</style>", "", text.getvalue(), count=1, flags=re.S)  # it is global
    return svg[svg.index("<svg") :].replace(INK, "currentColor")
