"""Filling in the pages' templates. Users' text stays text."""

from typing import Any

import jinja2

from ..files import PathLike, replacing


def write_html(template: str, target: PathLike, **values: Any) -> None:
    """Writes the page that one of this package's templates makes of these values."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    with (
        replacing(target) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.writelines(templates.get_template(template).generate(values))
