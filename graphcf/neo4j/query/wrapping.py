"""A query for people keeps within 100 columns, however long the graph's names are."""

import re

WIDTH = 100

_UNBREAKABLE = re.compile(r"""//.*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`""")
_BREAK = re.compile(r" |(?<=\]-)\(|(?<=\]->)\(")  # a space, or a node within a path
_GOOD_BREAK = re.compile(r"(?<=[,|]) | (?=(?:AND|OR|WHERE|RETURN|THEN|ELSE|USING|[*+]) )")


def wrapped(query: str) -> str:
    """Break each long line where Cypher allows it, and as far outside brackets as possible.

    >>> print(wrapped(f"RETURN {'a' * 70}, f('b, c', {'d' * 30})  // why").replace("a" * 69, ""))
    // why
    RETURN a,
      f('b, c', dddddddddddddddddddddddddddddd)
    """
    masked = _UNBREAKABLE.sub(_mask, query)
    lines = zip(query.split("\n"), masked.split("\n"), strict=True)
    return "\n".join(part for line, mask in lines for part in _parts(line, mask))


def _mask(found: re.Match[str]) -> str:
    return re.sub(".", "#" if found[0].startswith("//") else "_", found[0])


def _parts(line: str, mask: str, indent: str | None = None) -> list[str]:
    """`mask` is the line with its comment and its quoted text blotted out."""
    if len(line) <= WIDTH:
        return [line]
    margin = mask[: len(mask) - len(mask.lstrip())]
    code = mask.partition("#")[0].rstrip()
    if code and len(code) < len(mask.rstrip()):
        return [margin + line[len(code) :].lstrip(), *_parts(line[: len(code)], code)]
    breaks = [at for at in range(len(margin) + 1, WIDTH + 1) if _BREAK.match(mask, at)]
    if not breaks:
        return [line]

    def merit(at: int) -> tuple[bool, bool, int, int]:
        depth = sum(map(mask[:at].count, "([{")) - sum(map(mask[:at].count, ")]}"))
        return at > WIDTH // 3, bool(_GOOD_BREAK.match(mask, at)), -depth, at

    at, indent = max(breaks, key=merit), margin + "  " if indent is None else indent
    rest = at + (mask[at] == " ")
    return [line[:at].rstrip(), *_parts(indent + line[rest:], indent + mask[rest:], indent)]
