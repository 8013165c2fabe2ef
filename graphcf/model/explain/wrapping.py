"""Text cut into lines, which SVG does not do by itself."""

import textwrap
from unicodedata import east_asian_width


def wrapped(text: str, room: float, size: float, most: int) -> list[str]:
    """At most `most` lines that fit `room`, ending in an ellipsis if that cuts them short."""
    for columns in range(int(2 * room / size), 1, -1):
        lines = textwrap.wrap(text[: 2 * most * columns], columns)
        if len(lines) > most:
            lines[most - 1 :] = [" ".join(lines[most - 1 :])[: columns - 1].rstrip() + "…"]
        if all(size * sum(map(_ems, line)) <= room for line in lines):
            break
    return lines


def _ems(character: str) -> float:
    """No font is at hand, so a width is a guess, made for a wide bold one."""
    if character in "MWmw@%&<>+=#…★→" or east_asian_width(character) in "WF":
        return 1.05
    return 0.4 if character in " fijlrtIJ.,:;'!()·-" else 0.78 if character.isupper() else 0.69
