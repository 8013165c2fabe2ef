"""A report as one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphcf.evaluation import plots
from graphcf.evaluation.figures import DIRECTIONS, FIGURES, LEADING, SECTIONS
from graphcf.evaluation.row import Row
from graphcf.evaluation.tables import Table, tables_of
from graphcf.evaluation.verdict import best_first, is_baseline, verdict
from graphcf.model.explain.templating import templates_of


class Curve(NamedTuple):
    name: str
    caption: str
    across: str
    up: str


class Plot(NamedTuple):
    caption: str
    svg: str


CURVES = {
    "Ranking": Curve("recall", "Recall as the list grows", "length of the list", "recall"),
    "Rating prediction": Curve(
        "support",
        "Error of the predictions with the most ratings behind them",
        "share of the predictions, best supported first",
        "RMSE",
    ),
    "What the lists hold": Curve(
        "exposure",
        "How far a few items fill everyone's lists",
        "share of the items, most listed first",
        "share of all places in lists",
    ),
}
BASELINES = {
    "popular": "A baseline: the items with the most ratings or events, for everyone.",
    "recent-popular": "A baseline: the items with the most users in the last 28 days.",
    "trending": "A baseline: the items with the most users of late, by a half-life from the data.",
    "own-most-frequent": "A baseline: what the user has most often had, and then popular items.",
    "own-recent": "A baseline: the same, with less weight on what the user had long ago.",
}


def page(rows: Sequence[Row], title: str, notes: list[str], input_notes: list[str]) -> str:
    template = templates_of("graphcf.evaluation").get_template("report.html")
    sections = [
        {"name": name, "table": table, "terms": _terms(name, table), "plots": _curve(rows, name)}
        for name, table in tables_of(rows).items()
    ]
    return template.render(
        title=title,
        verdict=verdict(rows),
        differences=list(_differences(rows)),
        notes=notes,
        input_notes=input_notes,
        directions=DIRECTIONS,
        sections=sections,
        methods={row.label: _described(row) for row in rows},
    )


def _terms(section: str, table: Table) -> dict[str, str]:
    meanings = {figure.marked: figure.meaning for figure in SECTIONS[section].values()}
    if section in LEADING:
        heading = FIGURES[LEADING[section]].heading
        meanings |= {
            f"{heading} 95%": "How far the figure may be off, with other users of the same kind.",
            "against the first": f"The difference in {heading} from the first row, on the same "
            "users. One that is larger than its margin is beyond chance.",
        }
    return {heading: meanings[heading] for heading in table[0] if heading in meanings}


def _differences(rows: Sequence[Row]) -> Iterator[Plot]:
    numbers = {id(row): number for number, row in enumerate(rows)}
    for name in LEADING.values():
        ranked = best_first(rows, name)
        if len(ranked) < 2 or name not in ranked[0].resampled:
            continue
        best, *others = ranked
        gaps = {plots.Series(numbers[id(row)], row.label): best.minus(row, name) for row in others}
        figure = FIGURES[name]
        caption = f"{figure.heading} of {best.label}, minus that of each other method"
        across = f"difference in {figure.heading} ({figure.better} is better)"
        yield Plot(caption, plots.differences(gaps, across))


def _curve(rows: Sequence[Row], section: str) -> list[Plot]:
    curve = CURVES.get(section)
    if curve is None:
        return []
    curves = {
        plots.Series(number, row.label): row.curves[curve.name]
        for number, row in enumerate(rows)
        if curve.name in row.curves
    }
    return [Plot(curve.caption, plots.lines(curves, curve.across, curve.up))] if curves else []


def _described(row: Row) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in row.settings.items())
    if row.label in BASELINES and is_baseline(row):
        return BASELINES[row.label]
    if row.method == "lists":
        return "Another system's lists, as they were given."
    return f"The method {row.method}, with {settings or 'its default settings'}."
