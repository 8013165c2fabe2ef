"""An explanation as the rows of a table."""

from graphcf.model.explain.sentences import because, path_in_words
from graphcf.model.results import Explanation


def term_rows(why: Explanation) -> list[dict[str, object]]:
    """Each term of the score, and last their sum."""
    target = str(why.title or why.item)
    terms = [(why.baseline, "baseline", "")] if why.baseline else []
    for reason in why.reasons:
        name = because([reason], why.feedback, signed=False).removeprefix("because ")
        paths = (path_in_words(path, reason, target, why.feedback) for path in reason.paths[:2])
        terms.append((reason.contribution, name, "; ".join(paths)))
    terms += [(why.remainder, "other reasons", "")] if why.remainder else []
    terms += [(why.adjustment, "clipped to the scale", "")] if why.adjustment else []
    terms.append((why.score, "score", ""))
    return [dict(zip(("contribution", "reason", "path"), term, strict=True)) for term in terms]
