"""HTML pages. Each is one file that loads nothing, and whatever is put into it stays text."""

from typing import Any


def render(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # slow to import

    pages = Environment(
        loader=PackageLoader("seqloom.render"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return pages.get_template(template).render(values)
