"""The ratings that most tests here spell in one way or another."""

RATINGS = {("ada", "Amélie"): 4.5, ("ada", "Good, Bad"): 0, ("bob", "Amélie"): 2}
CLEAN = 'user,item,rating\nada,Amélie,4.5\nada,"Good, Bad",0\nbob,Amélie,2\n'
ROWS = [(user, item, rating) for (user, item), rating in RATINGS.items()]


def edges(graph):
    return {
        (user, item): rating
        for user in graph.users
        for item, rating in graph.ratings_of(user).items()
    }
