"""MovieLens, fetched from GroupLens on first use. It is not part of graphcf, and has its own terms.

F. M. Harper and J. A. Konstan, The MovieLens Datasets: History and Context, ACM TiiS 5(4), 2015.
"""

import shutil
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from graphcf import progress
from graphcf.errors import InputError, suggest
from graphcf.graph import RatingGraph

PUBLISHER = "https://files.grouplens.org/datasets/movielens"

_GENRES_OF_100K = (
    "unknown|Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|"
    "Film-Noir|Horror|Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)


class Release(NamedTuple):
    checksum: str
    ratings: str = "ratings.csv"
    films: str = "movies.csv"


RELEASES = {
    "latest-small": Release(
        "sha256:696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436"
    ),
    "100k": Release(
        "sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
        "u.data",
        "u.item",
    ),
    "1m": Release(
        "sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        "ratings.dat",
        "movies.dat",
    ),
    "25m": Release("md5:6b51fb2759a8657d3bfcbfc42b592ada"),
    "32m": Release("md5:d472be332d4daa821edc399621853b57"),
}


def movielens(name: str = "latest-small", cache: str | PathLike[str] | None = None) -> RatingGraph:
    """A release's ratings, with each film's `title` and `genres`."""
    folder = fetch_movielens(name, cache)
    release = RELEASES[name]
    graph, films = RatingGraph.read(folder / release.ratings), folder / release.films
    if name == "100k":
        return graph.with_items(_films_of_100k(films))
    headless = {"columns": ["item", "title", "genres"]} if films.suffix == ".dat" else {}
    return graph.with_items(films, **headless)


def fetch_movielens(name: str = "latest-small", cache: str | PathLike[str] | None = None) -> Path:
    """The folder of a release's files, its README with the terms of use among them.

    The download is checked, and kept in `cache`: by default, the system's folder for caches.
    """
    if name not in RELEASES:
        raise InputError(f"unknown MovieLens release {name!r}{suggest(name, RELEASES)}")
    try:
        import pooch
    except ImportError:
        raise InputError("fetching MovieLens needs: pip install 'graphcf[datasets]'") from None
    folder = Path(cache or pooch.os_cache("graphcf")).expanduser() / f"ml-{name}"
    if folder.is_dir():
        return folder
    archive, checksum = f"{folder.name}.zip", RELEASES[name].checksum
    try:
        with progress.step(f"Fetching {archive}"):
            fetched = pooch.retrieve(f"{PUBLISHER}/{archive}", checksum, archive, folder.parent)
            with TemporaryDirectory(dir=folder.parent) as draft:  # half a file must not stay
                shutil.unpack_archive(fetched, draft)
                Path(draft, folder.name).rename(folder)
    except OSError as error:
        if not folder.is_dir():  # else another process was quicker
            hint = f"a copy in {folder.parent} would do"
            raise InputError(f"cannot fetch {PUBLISHER}/{archive} ({error}); {hint}") from error
    except ValueError as error:
        raise InputError(f"{archive} does not match its checksum, and was discarded") from error
    return folder


def _films_of_100k(path: Path) -> dict[str, dict[str, str | list[str]]]:
    """Its rows are an id, a title, three other fields and a 0 or a 1 for each genre."""
    rows = (line.split("|") for line in path.read_text("latin-1").splitlines())
    genres = _GENRES_OF_100K.split("|")
    return {
        item: {
            "title": title,
            "genres": [g for g, on in zip(genres, flags, strict=True) if int(on)],
        }
        for item, title, _, _, _, *flags in rows
    }
