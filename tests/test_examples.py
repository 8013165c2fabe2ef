"""The examples that need public data run, and show what they set out to show."""

import re
import runpy
import sys

from tests.datasets import ROOT, data_file


def printed(name, data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, str(data_file(data))])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    return capsys.readouterr().out


def test_chains_and_walks_cover_more_of_thin_data(monkeypatch, capsys):
    thinnest = printed("thinning.py", "ml-100k/u.data", monkeypatch, capsys).splitlines()[-1]
    direct, *further = map(int, re.findall(r"(\d+)%,", thinnest))
    assert min(further) > 2 * direct


def test_skills_foresee_answers_better_than_means(monkeypatch, capsys):
    text = printed("students.py", "frcsub", monkeypatch, capsys)
    by_skills, by_means = map(float, re.findall(r"([\d.]+)% of answers", text))
    assert by_skills > by_means + 10
    assert "from answers that needed: " in text
    assert len(re.findall(r"^ +\d+%  ", text, re.M)) == 8
