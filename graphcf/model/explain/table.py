"""An explanation as the rows of a table."""

from graphcf.model.explain.breakdown import Breakdown
from graphcf.model.explain.terms import percent, terms, whole_of
from graphcf.model.explain.wording import WORDING


def term_rows(why: Breakdown) -> list[dict[str, object]]:
    """Each term of the score, and last their sum. A predicted rating has no shares."""
    parts = terms(why, WORDING)
    whole = whole_of(why, parts)
    rows: list[dict[str, object]] = [
        {
            "contribution": float(term.contribution),
            "share": percent(term.contribution / whole) if whole else "",
            "reason": f"{term.name}: {'; '.join(term.details)}" if term.details else term.name,
            "path": "; ".join(term.paths[:2]),
        }
        for term in parts
    ]
    rows.append({"contribution": float(why.score), "share": "", "reason": "score", "path": ""})
    if why.task == "rating" and why.level is None:
        return [{name: row[name] for name in row if name != "share"} for row in rows]
    return rows
