"""Build the API reference from the docstrings.

python -m tools.reference FOLDER
"""

import sys
import warnings
from pathlib import Path

import pdoc

MODULES = [
    "graphcf",
    "graphcf.datasets",
    "graphcf.model.results",
    "graphcf.model.explain.attribution",
    "graphcf.neo4j.published",
]


def main(folder: str) -> None:
    warnings.filterwarnings("ignore", ".*PydanticDataclass")  # a name for type checkers alone
    pdoc.render.configure(docformat="google", show_source=False)
    pdoc.pdoc(*MODULES, output_directory=Path(folder))
    print(f"The reference is {Path(folder, 'index.html')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
