"""Build the API reference from the docstrings.

    python -m tools.reference FOLDER

It holds the package's public names and the types of its results. Of a class it shows what the
manual names, wherever that is defined.
"""

import re
import sys
import warnings
from pathlib import Path

import pdoc
from pdoc.doc import Class, Doc, Module, Variable

import graphcf

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ["graphcf.model.results", "graphcf.model.explain.attribution"]
MODULES = ["graphcf", "graphcf.datasets", "graphcf.neo4j.published", *RESULTS]
INNER_TYPES = {"Attribution", "ExplainedScore", "Release"}
MADE_BY_CALLS = (graphcf.RatingGraph, graphcf.Recommender, graphcf.Report, graphcf.Experiment)


def public_modules() -> list[Module]:
    """Return pdoc's modules, which it caches, with all but their public members taken out."""
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    named = set(re.findall(r"(?<=[\w)\]`]\.)\w+|(?<=`)\w+(?=[`(=])", manual))
    for name in graphcf.__all__:
        getattr(graphcf, name)  # pdoc sees only what is imported
    modules = list(map(Module.from_name, MODULES))
    for module in modules:
        for name, member in list(module.members.items()):
            if isinstance(member, Class) and name not in INNER_TYPES:
                _keep_public(member, named, is_result=module.fullname in RESULTS)
            elif module.fullname != "graphcf" and not (member.docstring and name in named):
                del module.members[name]
    return modules


def _keep_public(kind: Class, named: set[str], is_result: bool) -> None:
    def is_public(member: Doc) -> bool:
        if member.name == "__init__":
            return not is_result and not issubclass(kind.obj, MADE_BY_CALLS)
        is_field = is_result and isinstance(member, Variable)
        return member.taken_from[0].startswith("graphcf") and (is_field or member.name in named)

    kind.members = {name: member for name, member in kind.members.items() if is_public(member)}
    kind.own_members, kind.inherited_members = list(kind.members.values()), {}


def main(folder: str) -> None:
    warnings.filterwarnings("error", module="pdoc")
    warnings.filterwarnings("ignore", ".*PydanticDataclass")  # a name for type checkers alone
    pdoc.render.configure(docformat="google", show_source=False)
    public_modules()
    pdoc.pdoc(*MODULES, output_directory=Path(folder))
    print(f"The reference is {Path(folder, 'index.html')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
