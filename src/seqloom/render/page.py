"""HTML pages. Each is one file that loads nothing, and whatever is put into it stays text."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seqloom.io.output import encodable
from seqloom.render.blocks import Block, Section


def render(template: str, **values: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # slow to import

    pages = Environment(
        loader=PackageLoader("seqloom.render"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return pages.get_template(template).render(values)


def report_page(title: str, lead: str, opening: Sequence[Block], sections: Sequence[Section], plotly: str = "") -> str:
    """It runs its own scripts and no other. Charts need that of `plotly`."""
    scripts = [*filter(None, [plotly]), (Path(__file__).with_name("templates") / "draw.js").read_text("utf-8")]
    hashes = (f"'sha256-{b64encode(hashlib.sha256(each.encode()).digest()).decode()}'" for each in scripts)
    parts = {"title": title, "lead": lead, "opening": opening, "sections": sections}
    return encodable(render("report.html", **parts, scripts=scripts, script_hashes=" ".join(hashes)))
