"""The ratings that most tests here spell in one way or another."""

from pathlib import Path

from graphcf.read import read_events

FILES = Path(__file__).parent / "files"
EXPORTS = Path(__file__).parent / "exports"
RATINGS = {("ada", "Amélie"): 4.5, ("ada", "Good, Bad"): 0, ("bob", "Amélie"): 2}
CLEAN = 'user,item,rating\nada,Amélie,4.5\nada,"Good, Bad",0\nbob,Amélie,2\n'
ROWS = [(user, item, rating) for (user, item), rating in RATINGS.items()]


def edges(graph):
    return {
        (user, item): rating
        for user in graph.users
        for item, rating in graph.ratings_of(user).items()
    }


def sizes(graph):
    return len(graph.users), len(graph.items), graph.matrix.nnz


def with_values(name, values):
    """A table with these values, by seven users in turn, of items that recur."""
    rows = (f"u{n % 7},i{n // 7 + n % 3 * 100},{value}\n" for n, value in enumerate(values))
    return (f"user,item,{name}\n" if name else "") + "".join(rows)


def read_ratings(source, **options):
    return read_events(source, **options)[0]
