"""The command as a process of its own."""

import os
import shutil
import signal
import subprocess
import sys

import graphcf
from benchmarks.synthetic import write_ratings
from tests.datasets import ROOT

COMMAND = [sys.executable, "-m", "graphcf"]


def test_it_works_where_kernels_cannot_be_kept(tmp_path):
    """Files in the way of the cache folders stop even root, which permissions do not."""
    shutil.copytree(ROOT / "graphcf", tmp_path / "graphcf", ignore=shutil.ignore_patterns("__py*"))
    for blocked in (tmp_path / "graphcf" / "kernels" / "__pycache__", tmp_path / "home"):
        blocked.touch()
    homeless = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    asked = [
        "recommend",
        ROOT / "examples" / "ratings.csv",
        "--user",
        "ada",
        "--method",
        "item-knn",
    ]
    printed = subprocess.check_output([*COMMAND, *asked], cwd=tmp_path, env=os.environ | homeless)
    assert b"because you liked" in printed
    assert not list(tmp_path.rglob("*.nbi"))


def test_ctrl_c_ends_a_fit_and_saves_nothing(tmp_path):
    ratings = write_ratings(tmp_path / "ratings.parquet", 2_000, 2_000, 100_000)
    endless = ["--method", "factors", "--set", "rounds=1000000", "-o", tmp_path / "never.graphcf"]
    with subprocess.Popen([*COMMAND, "fit", ratings, *endless], stderr=subprocess.PIPE) as fit:
        try:
            assert any(line.endswith(b": 0%\n") for line in fit.stderr)  # it is under way
            fit.send_signal(signal.SIGINT)
            assert b"Traceback" not in fit.communicate(timeout=60)[1]
        finally:
            fit.kill()
    assert fit.returncode == 130
    assert list(tmp_path.iterdir()) == [ratings]


def test_four_commands_at_once_all_hold(do):
    do("fit ratings.csv -o m.graphcf --method popular")
    films = ["Alien", "Heat", "Moon", "Up"]
    commands = [subprocess.Popen([*COMMAND, "hide", "m.graphcf", "--item", film]) for film in films]
    assert [command.wait() for command in commands] == [0] * 4
    assert graphcf.load("m.graphcf").hidden == films


def test_a_pipe_gets_utf_8_whatever_the_locale(write):
    write("day.csv", "user,item / 王,茶 / b,茶 / b,чай")
    asked = ["recommend", "day.csv", "--all", "--format", "csv", "--method", "popular"]
    printed = subprocess.check_output(
        [*COMMAND, *asked], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "王,1,чай" in printed.decode()
