"""Public data sets, read from the folder that GRAPHCF_DATA names."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("GRAPHCF_DATA", ROOT.parent / "shared" / "data"))


def unavailable(reason):
    """Skip the test, except in CI, where everything must be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def data_file(name):
    if not (DATA / name).exists():
        unavailable(f"{name} is not in the folder that GRAPHCF_DATA names")
    return DATA / name
