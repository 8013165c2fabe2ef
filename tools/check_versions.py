"""Run the main job and a quick part of the tests at both ends of the stated versions.

python -m tools.check_versions oldest           every direct dependency at its lower bound
python -m tools.check_versions newest PYTHON    the newest dependencies, on that interpreter
"""

import sys

from tools.environments import ROOT, fresh_environment

EXTRAS = [f"--extra={name}" for name in ("dask", "datasets", "excel", "postgres", "serve", "tune")]
TEST_TOOLS = ["httpx", "hypothesis", "openpyxl", "polars", "pytest"]
QUICK_TESTS = [
    "tests/read",
    "tests/cli/test_questions.py",
    "tests/core/test_lists.py",
    "tests/core/test_model_file.py",
    "tests/evaluation/test_report.py",
    "tests/server/test_calls.py",
]


def main(end: str, python: str = sys.executable) -> None:
    resolution = {"oldest": "lowest-direct", "newest": "highest"}[end]
    with fresh_environment(python) as environment:
        environment.install(*TEST_TOOLS)
        environment.install("--resolution", resolution, "-r", ROOT / "pyproject.toml", *EXTRAS)
        environment.install("--no-deps", "--editable", ROOT)
        environment.check_main_job()
        options = ["-q", "-p", "no:cacheprovider", "-m", "not neo4j"]
        printed = environment.run("pytest", *options, *QUICK_TESTS, within=ROOT)
    print(f"With the {end} versions: {printed.splitlines()[-1]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
