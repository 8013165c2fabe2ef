import os

import pytest

import graphcf
from tests.graphs import SAMPLE


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.graphcf"
    graphcf.ItemKNN().fit(SAMPLE).save(path)
    return path


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a graphcf model"),
        (lambda data: b"user,item\n" * 9, "not a graphcf model"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: flipped(data, len(data) - 200), "damaged"),
        (lambda data: flipped(data, 16), "damaged"),
        (lambda data: flipped(data, 9), "format 257"),
    ],
)
def test_a_damaged_file_is_named(saved, damage, message):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(graphcf.InputError, match=message):
        graphcf.load(saved)


def test_a_failed_save_leaves_the_old_file_whole(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(graphcf.InputError, match="No space left"):
        graphcf.Popular().fit(SAMPLE).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_an_open_model_can_be_saved_over_its_own_file(saved):
    saved.chmod(0o600)
    model = graphcf.load(saved)
    assert not model.shape.links.matrix.data.flags.owndata
    model.rate("u00", 101, 5)
    model.save(saved)
    assert graphcf.load(saved).recommend("u00") == model.recommend("u00")
    assert saved.stat().st_mode & 0o777 == 0o600
