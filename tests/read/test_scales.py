"""The bulk of the values decides their kind and their scale, and a few strays never do."""

import pytest

from graphcf import InputError, RatingGraph
from tests.read.edges import FILES, edges, with_values

STARS = [5, 4, 3, 4, 5, 1, 4, 2, 5, 3, 4]
TENS = [8, 7, 9, 10, 6, 8, 3, 7, 1, 8, 9]
QUANTITIES = [1, 2, 1, 1, 3, 1, 2, 1, 1, 5, 1, 2]


@pytest.mark.parametrize("name", ["rating", ""])
@pytest.mark.parametrize(
    ("values", "stray"),
    [
        (STARS, 99),
        (STARS, 44),
        (STARS, -3),
        (STARS * 30, 15),
        (STARS * 30, 6),
        (STARS * 30, 0),
        ([0.5, 3.5, 4.5, *STARS], 45),
        (TENS, 100),
        (TENS * 30, 11),
        ([0, 1, 1, 1, 0, 1], 11),
        ([60, 72, 85, 90, 99, 66, 78, 81], 850),
    ],
)
def test_a_stray_value_is_refused_with_its_line(read, name, values, stray):
    line = 5 + bool(name)
    with pytest.raises(InputError, match=f"line {line}: the rating {stray} is outside .* scale="):
        read(with_values(name, [*values[:4], stray, *values[4:]]))


def test_a_scale_that_is_given_holds(read):
    content = with_values("rating", [*STARS, 44])
    with pytest.raises(InputError, match="line 13: the rating 44 is outside the scale 1 to 5"):
        read(content, scale=(1, 5))
    assert read(content, scale=(1, 50)).scale == (1, 50)
    assert read(content, kind="counts").kind == "counts"


@pytest.mark.parametrize(
    ("name", "values", "scale"),
    [
        ("rating", [60, 70, 85, 100, 90], (0, 100)),
        ("rating", [12, 15, 9, 18], (0, 20)),
        ("rating", [1, 2, 3, 3, 2, 3, 1, 3], (1, 3)),
        ("rating", [1, 2], (1, 5)),
        ("rating", [1, 1, 1, 2, 1, 5, 1, 2, 4, 1], (1, 5)),
        ("rating", [0, 1, 2, 3, 4, 5] * 4, (0, 5)),
        ("rating", [3.5, 4.5, 1, 5] * 100 + [0.5], (0.5, 5)),
        ("rating", [-2, -1, 0, 1, 2, 2], (-2, 2)),
        ("rating", [1, 1, 2, 1, 3, 40, 7, 250, 18], None),
        ("order_qty", STARS, None),
        ("qty_sold", STARS, None),
        ("amount", STARS, None),
        ("Menge", QUANTITIES, None),
        ("", QUANTITIES * 30 + [99], None),
        ("", [31.5, 12, 8.2, 40, 3.1, 22, 0.4, 15.5, 9000.5], None),
    ],
)
def test_the_values_get_a_scale_on_which_they_make_sense(read, name, values, scale):
    graph = read(with_values(name, values))
    assert graph.scale == scale
    assert graph.notes[0].endswith("ratings from {} to {}.".format(*scale) if scale else "counts.")


def test_hours_are_counts_and_the_best_of_three_marks_is_liked():
    assert RatingGraph.read(FILES / "hours.tsv").kind == "counts"
    graph = RatingGraph.read(FILES / "scale_0_2.csv")
    assert (graph.scale, graph.feedback.liked([1, 2]).tolist()) == ((0, 2), [False, True])


@pytest.mark.parametrize(
    ("name", "unrated", "ratings"),
    [("zero_is_unrated.csv", 0, [7, 8, 9]), ("minus_one.csv", -1, [1, 6, 7, 7, 8, 9, 10])],
)
def test_a_value_for_no_rating_is_asked_about(name, unrated, ratings):
    with pytest.raises(InputError, match=f"line 2: the rating {unrated} .* unrated={unrated}"):
        RatingGraph.read(FILES / name)
    for spelling in (unrated, str(unrated)):
        graph = RatingGraph.read(FILES / name, unrated=spelling)
        assert (sorted(edges(graph).values()), graph.scale) == (ratings, (1, 10))
    assert RatingGraph.read(FILES / name, unrated="none").scale[0] == unrated


def test_a_word_for_no_rating(read):
    content = with_values("rating", [4, "Unseen", 5])
    with pytest.raises(InputError, match=r"line 3: 'Unseen' .* unrated="):
        read(content)
    assert sorted(edges(read(content, unrated="unseen")).values()) == [4, 5]


def test_jokes_with_99_for_no_rating_and_a_count_in_front(read):
    rows = [[99 if (user + n) % 3 == 0 else n * 1.5 - 8.25 for n in range(12)] for user in range(5)]
    content = "".join(f"8,{','.join(map(str, row))}\n" for row in rows)
    with pytest.raises(InputError, match=r"the rating 99 may mean that there is no rating"):
        read(content)
    graph = read(content, unrated=99)
    assert edges(graph) == {
        (user, item): value
        for user, row in enumerate(rows, 1)
        for item, value in enumerate(row, 1)
        if value != 99
    }
