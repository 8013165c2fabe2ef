"""A report as one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files

from graphcf.evaluation import plots
from graphcf.evaluation.figures import FIGURES, LEADING, SECTIONS
from graphcf.evaluation.report import Report, Table

CURVES = {  # a section's curve, its caption, and what runs across
    "Ranking": ("recall", "Recall as the list grows", "length of the list"),
    "Rating prediction": (
        "support",
        "RMSE of the best-supported predictions",
        "share of the predictions, most support first",
    ),
    "What the lists hold": (
        "exposure",
        "Share of all list places that the most listed items take",
        "share of the catalogue",
    ),
}


def page(report: Report, title: str) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    notes = "<br>".join(map(escape, report.notes))
    sections = [_section(report, name, table) for name, table in report.tables().items()]
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(title)}</title>
<style>{style}</style>
<h1>{escape(title)}</h1>
<p>{notes}</p>
{"".join(sections)}{_settings(report)}
</html>
"""


def _section(report: Report, name: str, table: Table) -> str:
    headings, *lines = table
    meanings = {one.heading: one.meaning for one in SECTIONS[name].values()}
    if name in LEADING:
        meanings |= {
            f"{FIGURES[LEADING[name]].heading} 95%": "The confidence interval, over users.",
            "against the first": "The paired difference. One beyond its margin is hardly chance.",
        }
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "".join(
        f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in line)}</tr>" for line in lines
    )
    terms = {heading: meanings[heading] for heading in headings if heading in meanings}
    return (
        f'<h2>{name}</h2>\n<div class="table"><table><tr>{head}</tr>{body}</table></div>\n'
        f'{_terms(terms)}<div class="plots">{"".join(_plots(report, name))}</div>\n'
    )


def _plots(report: Report, section: str) -> Iterator[str]:
    rows = {plots.Series(number, row.label): row for number, row in enumerate(report)}
    name = LEADING.get(section, "")
    if spans := {one: row.intervals[name] for one, row in rows.items() if name in row.resampled}:
        yield plots.intervals(spans, f"{FIGURES[name].heading}, with 95% intervals")
    name, caption, across = CURVES.get(section, ("", "", ""))
    if curves := {one: row.curves[name] for one, row in rows.items() if name in row.curves}:
        yield plots.lines(curves, caption, across)


def _settings(report: Report) -> str:
    changed = {
        row.label: ", ".join(f"{name}={value}" for name, value in row.settings.items())
        for row in report
        if row.settings
    }
    return f"<h2>Settings</h2>\n{_terms(changed)}" if changed else ""


def _terms(terms: dict[str, str]) -> str:
    entries = (f"<li><b>{escape(term)}</b> {escape(text)}</li>" for term, text in terms.items())
    return f"<ul>{''.join(entries)}</ul>\n"
