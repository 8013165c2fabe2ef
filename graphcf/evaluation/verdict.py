"""Which method to ship, by how much it leads, and whether that lead is beyond chance."""

from collections.abc import Sequence

from graphcf.evaluation.figures import FIGURES, LEADING
from graphcf.evaluation.row import Row

FEWEST_USERS = 20  # a bootstrap over fewer gives intervals that are too narrow


def verdict(rows: Sequence[Row]) -> str:
    """A sentence for lists and one for predictions, where each was judged."""
    contests = [(figure, best_first(rows, figure)) for figure in LEADING.values()]
    return " ".join(_sentence(figure, ranked) for figure, ranked in contests if ranked)


def best_first(rows: Sequence[Row], figure: str) -> list[Row]:
    """Of equals, a baseline leads: it is the simpler."""
    sign = -1 if FIGURES[figure].better == "higher" else 1
    measured = [row for row in rows if row[figure] is not None]
    return sorted(measured, key=lambda row: (sign * row[figure], not is_baseline(row)))


def is_baseline(row: Row) -> bool:
    return bool(row.method == "popular")


def _sentence(figure: str, ranked: list[Row]) -> str:
    best, *others = ranked
    purpose = "lists" if figure == "ndcg" else "predicted ratings"
    heading = f"NDCG@{best.at}" if figure == "ndcg" else FIGURES[figure].heading
    score = f"its {heading} of {best[figure]:.4f}"
    if not others:
        return f"For {purpose}, only {best.label} was measured, with {score}."
    if best[figure] == ranked[-1][figure]:
        return f"For {purpose}, there is nothing to choose: every {heading} is {best[figure]:.4f}."
    leads = [_lead(best, others[0], figure)]
    baseline = next((row for row in ranked if is_baseline(row)), best)
    if baseline is not best and baseline is not others[0]:
        leads.append(_lead(best, baseline, figure))
    choice = f"the baseline {best.label}" if is_baseline(best) else best.label
    return f"For {purpose}, ship {choice}: {score} is {', and '.join(leads)}."


def _lead(best: Row, other: Row, figure: str) -> str:
    if best[figure] == other[figure]:
        return f"the same as that of {other.label}"
    gap = abs(best[figure] - other[figure])
    size = f"{gap / other[figure]:.1%}" if other[figure] else f"{gap:.4f}"
    side = "above" if FIGURES[figure].better == "higher" else "below"
    return f"{size} {side} that of {other.label}, {_chance(best, other, figure)}"


def _chance(best: Row, other: Row, figure: str) -> str:
    if figure not in best.resampled:
        return "which was not tested against chance"
    if best.users < FEWEST_USERS:
        return "which on so few users may be chance"
    gap = best.minus(other, figure)
    return "which may be chance" if gap.low <= 0 <= gap.high else "which is beyond chance"
