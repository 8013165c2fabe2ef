"""A neighbourhood's prediction, written out with its numbers."""

from graphcf.model.explain.attribution import Vote, Working
from graphcf.model.explain.breakdown import Breakdown


def worked(why: Breakdown) -> str | None:
    """As in "2 + (0.894 × (7 − 5.5) + 0.939 × (6 − 4.8)) / (0.894 + 0.939) = 3.346"."""
    if (working := why.working) is None:
        return None
    votes = sorted(working.votes, key=lambda vote: (-round(abs(vote.weight), 9), -vote.rating))
    if working.combine == "vote":
        return _election(why, [vote for vote in votes if vote.weight > 0])
    exact = why.score - why.adjustment
    result = _number(exact) + (f", clipped to {_number(why.score)}" if why.adjustment else "")
    if not votes:
        return result
    start = f"{_number(why.baseline)} + " if why.baseline else ""
    spread = "" if working.spread == 1 else f"{_number(working.spread)} × "
    terms = " + ".join(f"{_number(vote.weight)} × {_deviation(vote, working)}" for vote in votes)
    return f"{start}{spread}({terms}){_divisor(working, votes)} = {result}"


def _deviation(vote: Vote, working: Working) -> str:
    centre = round(vote.rating - vote.deviation, 9)
    if working.spread != 1 or not centre:
        return _number(vote.deviation)
    return f"({_number(vote.rating)} − {_number(centre)})"


def _divisor(working: Working, votes: list[Vote]) -> str:
    if working.combine == "sum":
        return ""
    if working.combine == "root":
        return f" / √{len(votes)}"
    weights = [abs(vote.weight) for vote in votes] + ([working.damping] if working.damping else [])
    return f" / ({' + '.join(map(_number, weights))})"


def _election(why: Breakdown, votes: list[Vote]) -> str:
    if not votes:
        return f"{why.level:g}, the most frequent rating"
    won = " + ".join(_number(vote.weight) for vote in votes if vote.rating == why.level)
    cast = " + ".join(_number(vote.weight) for vote in votes)
    return f"({won}) / ({cast}) = {_number(why.score)} of the vote for {why.level:g}"


def _number(value: float) -> str:
    rounded = round(value, 9)  # so that rounding errors decide no digit
    digits = f"{abs(rounded):.4g}" if abs(rounded) < 1000 else f"{abs(rounded):.0f}"
    return f"(−{digits})" if rounded < 0 else digits
