import pytest

from graphcf import RatingGraph


@pytest.fixture
def export(tmp_path):
    """Reads a file whose lines are written with spaces between them."""

    def read(lines, **options):
        file = tmp_path / "export.csv"
        file.write_text("\n".join(lines.split()) + "\n")
        return RatingGraph.read(file, **options)

    return read
