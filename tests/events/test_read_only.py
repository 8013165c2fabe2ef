"""A server that may read a store's folder, and not write in it."""

import os
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import graphcf
from graphcf.events.changes import Event
from graphcf.store import LiveModel
from tests.events.customer import OTHERS
from tests.events.homes import fit, graph_of

pytestmark = pytest.mark.skipif(not hasattr(os, "setresuid"), reason="it changes accounts")
NOBODY = 65534


@contextmanager
def unable_to_write(folder):
    """Modes do not bind root, so root is another account meanwhile."""
    account = os.geteuid()
    for file in [folder, *folder.iterdir()]:
        file.chmod(0o555 if file.is_dir() else 0o444)
    os.setresuid(account or NOBODY, account or NOBODY, account)
    try:
        assert not os.access(folder, os.W_OK)
        yield
    finally:
        os.setresuid(account, account, account)
        for file in [folder, *folder.iterdir()]:
            file.chmod(0o755 if file.is_dir() else 0o644)


@pytest.mark.parametrize("has_journal", [False, True])
def test_it_follows_events_and_new_files(has_journal):
    def record(item):
        with closing(LiveModel(path)) as writer:
            writer.apply([Event(user="ada", item=item)])

    def items():
        with unable_to_write(path.parent):
            reader.reload()
            return {rated.item for rated in reader.current().ratings_of("ada")}

    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other accounts
        fit(graph_of(OTHERS)).save(path := Path(folder, "shop.graphcf"))
        graphcf.load(path).ratings_of("other 1")  # imports need not be open to them either
        if has_journal:
            record("tea")
        with unable_to_write(path.parent):
            reader = LiveModel(path)
        with closing(reader):
            record("tea")
            assert items() == {"tea"}
            graphcf.refit(graph_of([*OTHERS, OTHERS[0] | {"user": "ada"}]), path)
            record("jug")
            assert items() == {"tea", "mug", "jug"}
