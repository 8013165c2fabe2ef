"""Markup comes only from templates, which escape every value."""

import jinja2


def templates_of(package: str) -> jinja2.Environment:
    """Those in a package's folder `templates`."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
