"""Keep the steps that several queries share the same everywhere.

    python -m tools.cypher_steps

Cypher has no functions, and each file in cypher/ must be a whole query. So a shared step stands
between `// <name>` and `// </name>`, and is edited in one place: its first use in the file that
ORIGINALS names. This copies it to the other places.
"""

import re
from pathlib import Path
from textwrap import dedent, indent

CYPHER = Path(__file__).parent.parent / "cypher"

# A step comes before any that contains it.
ORIGINALS = {
    "rating": "recommend.cypher",
    "weight": "katz.cypher",  # `rating` where no model is published: no contexts, no half-life
    "allowed": "recommend.cypher",
    "reasons": "recommend.cypher",
    "asker": "recommend.cypher",
    "solve": "predict.cypher",
    "best": "audience.cypher",
}


def in_step() -> dict[Path, str]:
    """Each query as it should be."""
    queries = {file: file.read_text() for file in sorted(CYPHER.glob("*.cypher"))}
    for name, original in ORIGINALS.items():
        marked = re.compile(rf"^( *)// <{name}>.*?// </{name}>$", re.MULTILINE | re.DOTALL)
        step = dedent(next(marked.finditer(queries[CYPHER / original]))[0])
        for file, query in queries.items():
            queries[file] = marked.sub(lambda old, new=step: indent(new, old[1]), query)
    return queries


if __name__ == "__main__":
    for file, query in in_step().items():
        if query != file.read_text():
            file.write_text(query)
            print(f"Updated {file.name}")
