"""Write the files of cypher/ from the templates in graphcf/neo4j/templates/.

python -m tools.cypher_files
"""

from pathlib import Path

from graphcf.neo4j import Schema
from graphcf.neo4j.query import rendering
from graphcf.neo4j.query.profile import Profile

CYPHER = Path(__file__).parent.parent / "cypher"

_FOR_THE_DEFAULT = "// It serves the default, and any other model of item links, on any data.\n"
_FOR_STARS = "// It needs no published model. `top` and `disliked` suit ratings from 1 to 5.\n"
SIMPLE = {
    "recommend": "The best items for $user under $model, each with its leading reasons.",
    "explain": "The paths that make up the score of $item for $user under $model.",
    "similar_items": "The items that $model links most strongly to $item.",
    "katz": "The items that the most three-hop walks lead to from $user.",
    "random_walk": "The items on which three random hops from $user are most likely to end.",
}


def rendered() -> dict[Path, str]:
    """Each file as it should be."""
    files = {
        CYPHER / f"{query}.cypher": rendering.documented(query, Schema())
        for query in (*rendering.OPTIONS, *rendering.WRITES)
    }
    for query, purpose in SIMPLE.items():
        use = _FOR_STARS if query in rendering.WITHOUT_MODEL else _FOR_THE_DEFAULT
        text = rendering.short(query, Schema(), Profile())
        files[CYPHER / "simple" / f"{query}.cypher"] = f"// {purpose}\n{use}{text}"
    return files


if __name__ == "__main__":
    for file, text in rendered().items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
