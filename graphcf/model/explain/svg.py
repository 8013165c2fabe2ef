"""The few SVG elements that a picture is made of. Only `tag` takes markup."""

import textwrap
from collections.abc import Sequence
from html import escape
from unicodedata import east_asian_width

NOT_IN_XML = dict.fromkeys([*range(10), *range(11, 32), 0xFFFE, 0xFFFF], " ")


def wrapped(words: str, room: float, size: float, most: int) -> list[str]:
    """At most `most` lines that fit `room`, ending in an ellipsis if that cuts them short."""
    for columns in range(int(2 * room / size), 1, -1):
        lines = textwrap.wrap(words[: 2 * most * columns], columns)
        if len(lines) > most:
            lines[most - 1 :] = [" ".join(lines[most - 1 :])[: columns - 1].rstrip() + "…"]
        if all(size * sum(map(_ems, line)) <= room for line in lines):
            break
    return lines


def _ems(character: str) -> float:
    """No font is at hand, so a width is a guess, made for a wide bold one."""
    if character in "MWmw@%&<>+=#…★" or east_asian_width(character) in "WF":
        return 1.05
    return 0.4 if character in " fijlrtIJ.,:;'!()·-" else 0.78 if character.isupper() else 0.69


def curve(x0: float, y0: float, x1: float, y1: float) -> str:
    half = (x0 + x1) / 2
    return f"C{half:g} {y0:g} {half:g} {y1:g} {x1:g} {y1:g}"


def box(
    x: float,
    y: float,
    width: int,
    height: int,
    colour: str,
    tint: float,
    edge: float,
    radius: int = 8,
) -> str:
    """A rounded box whose left edge has its middle at (x, y)."""
    paint = {"fill": colour, "fill_opacity": tint, "stroke": colour, "stroke_opacity": edge}
    return tag("rect", x=x, y=y - height / 2, width=width, height=height, rx=radius, **paint)


def text(lines: Sequence[str], x: float, y: float, **look: object) -> str:
    """Lines that are centred on the height y."""
    top = y + 4.5 - 8 * (len(lines) - 1)
    spans = (tag("tspan", escape(line), x=x, y=top + 16 * at) for at, line in enumerate(lines))
    return tag("text", " ".join(spans), **look)


def tag(name: str, markup: str = "", /, **attributes: object) -> str:
    spelled = (
        f' {key.replace("_", "-")}="{escape(format(value, "g" * isinstance(value, float)))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{''.join(spelled)}>{markup}</{name}>"
