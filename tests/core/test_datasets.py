"""MovieLens from a stand-in for its publisher, on loopback."""

import hashlib
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

import graphcf
from graphcf import datasets
from tests.datasets import data_file

MADE_UP = {
    "ratings.dat": "1::7::5::978300760\n1::8::3::978302109\n2::7::4::978301968\n",
    "movies.dat": "7::Été perdu, L' (1999)::Drama|War\n8::Other (1995)::Comedy\n",
}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts files into a release's archive on the stand-in, and pins the archive's checksum."""
    site = tmp_path / "site"
    site.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setattr(datasets, "PUBLISHER", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def put(name, files):
        path = site / f"ml-{name}.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for file, content in files.items():
                archive.writestr(f"ml-{name}/{file}", content)
        checksum = f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
        release = datasets.RELEASES[name]._replace(checksum=checksum)
        monkeypatch.setitem(datasets.RELEASES, name, release)
        return path

    yield put
    server.shutdown()
    server.server_close()


@pytest.fixture
def archive(publish):
    return publish("1m", {name: text.encode("latin-1") for name, text in MADE_UP.items()})


@pytest.mark.parametrize(
    ("name", "sizes", "genre"),
    [
        ("100k", (943, 1682, 100_000), "Children's"),
        ("latest-small", (610, 9742, 100_836), "Children"),
    ],
)
def test_a_release_comes_with_titles_and_genres(publish, tmp_path, name, sizes, genre):
    files = datasets.RELEASES[name][1:]
    publish(name, {file: data_file(f"ml-{name}/{file}").read_bytes() for file in files})
    graph = datasets.movielens(name, tmp_path / "cache")
    assert (len(graph.users), len(graph.items), graph.matrix.nnz) == sizes
    assert graph.title(1) == "Toy Story (1995)"
    assert {"Animation", genre} < set(graph.item_attributes[1]["genres"])
    assert graph.times is not None


def test_a_release_is_fetched_once(archive, tmp_path):
    for _ in range(2):
        graph = datasets.movielens("1m", tmp_path / "cache")
        assert graph.ratings_of(1) == {7: 5, 8: 3}
        assert graph.item_attributes[7] == {
            "title": "Été perdu, L' (1999)",
            "genres": ["Drama", "War"],
            "year": 1999,
        }
        archive.unlink(missing_ok=True)


def test_a_changed_archive_is_not_kept(archive, tmp_path):
    archive.write_bytes(archive.read_bytes() + b"!")
    with pytest.raises(graphcf.InputError, match="does not match its checksum"):
        datasets.movielens("1m", tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


def test_without_the_publisher_a_copy_will_do(archive, tmp_path):
    copy = archive.rename(tmp_path / archive.name)
    with pytest.raises(graphcf.InputError, match=r"cannot fetch .*404.*a copy in"):
        datasets.movielens("1m", tmp_path / "cache")
    assert datasets.movielens("1m", copy.parent).matrix.nnz == 3


def test_a_mistyped_release_is_named(publish):
    with pytest.raises(graphcf.InputError, match="did you mean '100k'"):
        datasets.movielens("ml-100k")
